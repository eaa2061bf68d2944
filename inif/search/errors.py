"""The error for a mistake in a query."""


class QueryError(ValueError):
    """A mistake in a pattern, an expression or a name. Its text points at the place.

    Args:
        message: What is wrong.
        source: The pattern or expression, or "" if the mistake has no place in one.
        offset: Where in `source` the mistake starts.
        end: Where it ends, so that `source[offset:end]` is the mistake.

    Example:
        >>> try:
        ...     inif.example().find(where="logprb < -5")
        ... except inif.QueryError as error:
        ...     print(error.message)
        unknown name 'logprb'; did you mean logprob?
    """

    def __init__(self, message: str, source: str = "", offset: int = 0, end: int | None = None) -> None:
        super().__init__(message, source, offset, end)
        self.message = message
        self.source = source
        self.offset = min(offset, len(source))
        self.end = max(end or 0, self.offset + 1)

    def __str__(self) -> str:
        if not self.source:
            return self.message
        start = max(0, self.offset - 60)
        pointer = " " * (self.offset - start) + "^" * min(self.end - self.offset, 60)
        return f"{self.message}\n    {self.source[start : self.offset + 60]}\n    {pointer}"
