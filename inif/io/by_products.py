"""Writing what is made from documents, such as a page or the schema, where it can replace no data."""

from inif.io.atomic import replacing
from inif.io.formats import PathLike, as_path

_DOCUMENT_SUFFIXES = (".inif", ".inif.json", ".json.zst")
_OPENING_BYTES = 200


def save_page(html: str, path: PathLike) -> None:
    _save(html.encode(), path, "a page", (".html", ".htm"), b"<!doctype html")


def save_schema(encoded: bytes, path: PathLike) -> None:
    _save(encoded, path, "the schema", (".schema.json",), b'"$schema"')


def _save(content: bytes, path: PathLike, what: str, own: tuple[str, ...], sign: bytes) -> None:
    """A file is replaced only if its name or its opening shows that it is of the same kind."""
    path = as_path(path)
    name = path.resolve().name.lower()
    is_other = name.endswith(_DOCUMENT_SUFFIXES)
    if not is_other and not name.endswith(own) and path.is_file():
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        is_other = bool(opening) and sign not in opening.lower()
    if is_other:
        raise ValueError(f"{path} is a name for other data; give {what} a name that ends in {own[0]}")
    with replacing(path) as file:
        file.write(content)
