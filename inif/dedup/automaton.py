"""The exact stage: for each place in one sample, how long a run from there all the others have too."""

from collections.abc import Iterable

_ROOT = 0


class CommonRuns:
    """A suffix automaton of the reversed stretches of one sample, so that suffixes are runs going forward.

    Each state stands for some substrings, and `_common` holds the longest of them that is still shared.
    """

    def __init__(self, stretches: list[list[int]]) -> None:
        self._next: list[dict[int, int]] = [{}]
        self._link = [-1]
        self._length = [0]
        self._states: list[list[int]] = []
        last = _ROOT
        for number, stretch in enumerate(stretches):
            states = []
            for code in reversed(stretch):
                last = self._extend(last, code)
                states.append(last)
            self._states.append(states[::-1])
            # No token has a negative code, so no run can reach across this separator.
            last = self._extend(last, -1 - number)
        self._common = list(self._length)
        self._shortest_first = sorted(range(1, len(self._length)), key=self._length.__getitem__)

    def _extend(self, last: int, code: int) -> int:
        following, link, length = self._next, self._link, self._length
        new = len(length)
        following.append({})
        length.append(length[last] + 1)
        link.append(_ROOT)
        state = last
        while state >= 0 and code not in following[state]:
            following[state][code] = new
            state = link[state]
        if state < 0:
            return new
        target = following[state][code]
        if length[target] == length[state] + 1:
            link[new] = target
            return new
        clone = len(length)
        following.append(dict(following[target]))
        length.append(length[state] + 1)
        link.append(link[target])
        while state >= 0 and following[state].get(code) == target:
            following[state][code] = clone
            state = link[state]
        link[target] = link[new] = clone
        return new

    def require_in(self, stretches: Iterable[list[int]]) -> None:
        """Keep only the runs that also lie in one of these stretches."""
        following, link, length = self._next, self._link, self._length
        best = [0] * len(length)
        for stretch in stretches:
            state = matched = _ROOT
            for code in reversed(stretch):
                while state and code not in following[state]:
                    state = link[state]
                    matched = length[state]
                state = following[state].get(code, _ROOT)
                matched = matched + 1 if state else 0
                if matched > best[state]:
                    best[state] = matched
        for state in reversed(self._shortest_first):
            if best[state]:
                best[link[state]] = length[link[state]]
        self._common = list(map(min, self._common, best))

    def lengths(self) -> list[list[int]]:
        """For each position of each stretch, the length of the longest common run that starts there."""
        longest = list(self._common)
        for state in self._shortest_first:
            longest[state] = longest[state] or longest[self._link[state]]
        return [[longest[state] for state in states] for states in self._states]
