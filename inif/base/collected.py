"""What the authors of labels were asked to label, in a page or in a review, which a document remembers."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal

import msgspec

from inif.base.errors import naming

COLLECTED = "labelling_scope"
"""The key of a page's scope in a document's `metadata.extra`."""
REVIEWS = "review_scopes"
"""The key of the reviews' scopes. Each names its author, so copies merge whatever they hold."""

Unit = Literal["sentence", "word", "token"]


class CollectedScope(msgspec.Struct):
    unit: Unit = "sentence"
    within: str | None = None

    def __str__(self) -> str:
        return f"each {self.unit}" + f" within {self.within!r}" * (self.within is not None)


class ReviewScope(CollectedScope, kw_only=True):
    by: str


def collected_scope(extra: Mapping[str, Any]) -> CollectedScope:
    """That in a document's `metadata.extra`, or else every sentence."""
    with naming(f"metadata.extra[{COLLECTED!r}]"):
        return msgspec.convert(extra.get(COLLECTED, {}), CollectedScope)


def review_scopes(extra: Mapping[str, Any]) -> list[ReviewScope]:
    with naming(f"metadata.extra[{REVIEWS!r}]"):
        return msgspec.convert(extra.get(REVIEWS, []), list[ReviewScope])


def remember_reviews(extra: dict[str, Any], scopes: list[ReviewScope]) -> None:
    """Each is kept once, in an order that does not depend on which came first."""
    known = review_scopes(extra) if scopes else []
    if any(scope not in known for scope in scopes):
        distinct = {(scope.by, str(scope)): scope for scope in (*known, *scopes)}
        extra[REVIEWS] = msgspec.to_builtins([distinct[key] for key in sorted(distinct)])


class DifferentPartsError(ValueError):
    """The authors were asked to label different parts of the text."""


class AskedScopes:
    """What all of some authors were asked to label. `authors` is only called if a review left a record."""

    def __init__(self, extra: Mapping[str, Any], authors: Callable[[], Collection[str]]) -> None:
        reviews, self._page = review_scopes(extra), collected_scope(extra)
        self._asked: dict[str, list[CollectedScope]] = (
            {"the page": [self._page]} if COLLECTED in extra else {}
        )
        compared = authors() if reviews else ()
        for review in (it for it in reviews if it.by in compared):
            self._asked.setdefault(repr(review.by), []).append(review)

    @property
    def unit(self) -> Unit:
        units = [{scope.unit for scope in own} for own in self._asked.values()]
        common = set.intersection(*units) if units else set()
        return common.pop() if len(common) == 1 else self._page.unit

    @property
    def within(self) -> str | None:
        """Whoever had all of the text had this part too."""
        parts = {who: {it.within for it in own if it.within} for who, own in self._asked.items()}
        if not (parts := {who: own for who, own in parts.items() if own}):
            return None
        if len(common := set.intersection(*parts.values())) == 1:
            return common.pop()
        asked = (f"{who} within {' and '.join(map(repr, sorted(own)))}" for who, own in parts.items())
        raise DifferentPartsError(
            f"different parts were labelled ({'; '.join(asked)}), so name one as within"
        )

    def check(self, within: str | None) -> None:
        """Refuse all of the text if the parts differ, since what nobody read would count as agreed."""
        if within is None:
            _ = self.within
