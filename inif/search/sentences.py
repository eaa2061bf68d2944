"""Where the sentences and words of a text are.

Reasoning traces are full of lists, formulas and code, so a line break ends a sentence, and a block of code
or a displayed formula is never split. Every look ahead is bounded, which keeps the time linear.
"""

from collections.abc import Iterator

import regex

from inif.base.ranges import Range

_CLOSERS = r"""["'*_\p{Pe}\p{Pf}]"""
_NO_BLANK_LINE = r"(?:(?!\n[ \t\r]*\n|(?<!\\)\\\[).){1,2000}?"
# An environment that is never closed gives up at the next of its kind.
_ENVIRONMENT = r"\\begin(?P<name>\{[\w*]{1,20}\}) (?:(?!\\begin(?P=name)).){1,2000}? \\end(?P=name)"
# Unicode leaves out the Greek question mark, the Tibetan shad and, in older versions, Khmer's stops.
_STOPS = r"\p{Sentence_Terminal}\u037e།។៕"
_OTHER_STOP = rf"[[{_STOPS}]--[.!?]]"
_MARK = regex.compile(
    rf"""(?=[`~$\\\r\n…\u2028\u2029{_STOPS}])(?:
      (?P<line> [\r\n\u2028\u2029] \s*+ )
    | (?P<stop> [.!?…]++ (?:\ \.(?!\w))*+ ) {_CLOSERS}*+ (?:\[\d{{1,3}}\])*+
    | (?P<code> (?<=(?:^|\n)[ \t]{{0,12}}) (?P<fence>`{{3,}}+(?![^\n`]*+`)|~{{3,}}+) .*? (?:(?P=fence)|\Z) )
    | (?P<formula> \$\$ {_NO_BLANK_LINE} \$\$ | \\\[ {_NO_BLANK_LINE} \\\] | \\\( [^\n]{{1,500}}? \\\)
        | {_ENVIRONMENT}
        | (?<![\d\\]) \$
          (?: [^\s$] (?:[^\n$]{{0,300}}[^\s$])? | \ (?![\d.,]++\ \p{{L}}{{2}}) [^\n$]{{1,300}}\  ) \$ (?!\d) )
    | `++ [^`\n]{{1,300}}+ `++ | `++
    | (?P<other> {_OTHER_STOP}++ ) {_CLOSERS}*+
    )""",
    regex.VERBOSE | regex.DOTALL | regex.V1,
)
_NEXT_WORD = regex.compile(r"""[^\S\r\n]++["'*_\p{Ps}\p{Pi}]{0,4}(\p{L}{1,20}\.?|\S)""")
_LAST_WORDS = regex.compile(r"(?r)(?:(\p{L}+\.?) )?\(?([\p{L}\p{N}.'’°]*)")
_ITEM_NUMBER = regex.compile(
    r"(?<=^|\n)[\s#*_>(-]*(?:(?:step|part|case) )?(?:\d{1,3}(?:\.\d{1,2})*|[a-z]|[ivx]{1,5})"
    r"|[\s*]*(?:step|part|case) \d{1,3}",
    regex.I,
)
_FORMULA_WITH_STOP = regex.compile(r"(?r)(?<!\\right|\.)\.\s*(?:\$+|\\[\])])")
_UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED = regex.compile(_UNSPACED_SCRIPT)
_LETTER = rf"[\w--{_UNSPACED_SCRIPT}]"
_WORD = regex.compile(rf"{_LETTER}++(?:(?:['’]|(?<=\d)[.,](?=\d)){_LETTER}++)*+|(?=\S)\X", regex.V1)

_LOOK_BACK = 40
_WRAPPED_LINE = 60
_LONGEST_ITEM = 300
_CONTINUING_SIGNS = "=+/,;:)]}%^×÷≈≤≥"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = _words(
    "Mr Mrs Ms Mx Dr Prof Mt Gen Sen Rep Gov Capt Lt Col Sgt Rev Hon Mme Mlle Sra "
    "e.g E.g i.e I.e cf Cf vs viz approx Approx resp incl w.r.t s.t a.k.a z.B d.h bzw vgl ca т.е напр"
)
_BEFORE_NUMBERS = _words(
    "no nos nr p pp vol fig figs eq eqs eqn ch sec art ref tab thm def prop ex c "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
_BEFORE_NAMES = _words("St Jr Sr Inc Ltd Co Corp Bros Dept Univ Ave al v г ул им")
_MAYBE_LAST = _words("etc usw ft lb lbs oz sq hr hrs min mins sec yr yrs mi in est avg esp dept misc")
_BEFORE_LETTERS = _words(
    "is be and or to of at than not option answer choice point vertex set matrix side angle plan vitamin "
    "get find equals"
)
_OPENING_WORDS = _words(
    "A After Also Alternatively An And As At Because But By Finally First For From He Hence Her Here His Hmm "
    "How However I If In Is It Its Let My Next No Now OK Okay On Our She Since So That The Their Then There "
    "Therefore These They This Thus To Wait We What When Where Which While Who Why With Yes You "
    "Add Assume Check Compute Consider Each Find Given Note Recall Similarly Solve Suppose Take Use"
)


def sentences_in(text: str) -> Iterator[Range]:
    """The characters of each sentence, without the whitespace around it."""
    start = 0
    for end in _ends(text):
        piece = text[start:end]
        if size := len(piece.strip()):
            start += len(piece) - len(piece.lstrip())
            yield start, start + size
        start = end


def words_in(text: str) -> Iterator[Range]:
    """Each word, number and punctuation mark. In a script without spaces, each character."""
    return (match.span() for match in _WORD.finditer(text))


def _ends(text: str) -> Iterator[int]:
    start = line = 0
    for mark in _MARK.finditer(text):
        first, end = mark.span()
        match mark.lastgroup:
            case "code":
                is_end = True
            case "line":
                is_end = not _is_wrapped(text, line, mark)
                line = end
            case "stop":
                is_end = _stops(text, start, mark)
            case "other":
                is_end = not (
                    text[first - 1 : first].isdigit() and mark[0] == "．" and text[end : end + 1].isdigit()
                )
            case "formula":
                is_end = (
                    bool(_FORMULA_WITH_STOP.match(text, first, end)) and _next_word(text, end)[:1].isupper()
                )
            case _:
                is_end = False
        if is_end:
            yield (start := end)
    yield len(text)


def _is_wrapped(text: str, line: int, mark: regex.Match[str]) -> bool:
    """Whether a line break only wraps a paragraph of prose."""
    first, end = mark.span()
    if first - line < _WRAPPED_LINE or mark[0] not in ("\n", "\r\n"):
        return False
    following = text[end : end + 2]
    return (
        (text[first - 1].isalpha() or text[first - 1] == ",") and following.isalpha() and following.islower()
    )


def _next_word(text: str, position: int) -> str:
    found = _NEXT_WORD.match(text, position)
    return found[1] if found else ""


def _stops(text: str, start: int, mark: regex.Match[str]) -> bool:
    """Whether full stops, question marks or exclamation marks end the sentence that began at `start`."""
    first, end = mark.span()
    stop = mark["stop"]
    if not (following := _next_word(text, end)):
        return stop in "!?" and bool(_UNSPACED.match(text, end))
    if following in _CONTINUING_SIGNS:
        return False
    is_lower = following[0].islower()
    if is_lower and (mark[0] != stop or stop[-1] == "…" or stop.count(".") > 1):
        return False
    before = _LAST_WORDS.match(text, max(start, first - _LOOK_BACK), first)
    earlier, word = (before[1] or "", before[2]) if before else ("", "")
    if stop == "!":
        is_factorial = len(word) <= 1 or word.isdigit()
        return not is_factorial or following[0].isupper()
    if stop != ".":
        return True
    if word in _NEVER_LAST or _is_item_number(text, start, first, word):
        return False
    if following.isdigit() and word.lower() in _BEFORE_NUMBERS:
        return False
    opens = following.rstrip(".") in _OPENING_WORDS and not _is_initial(following)
    if _is_initial(f"{word}."):
        is_variable = earlier.lower() in _BEFORE_LETTERS or (earlier.islower() and following.endswith("ing"))
        return opens or (is_variable and not is_lower and not _is_initial(following))
    if word in _BEFORE_NAMES or _is_dotted(word):
        return opens
    return following[0].isupper() if word in _MAYBE_LAST else True


def _is_item_number(text: str, start: int, stop: int, word: str) -> bool:
    """Whether the word before a full stop numbers an item. Inside a line, it needs a neighbouring item."""
    if stop - start <= _LOOK_BACK and _ITEM_NUMBER.fullmatch(text, start, stop):
        return True
    before = text[max(start, stop - _LOOK_BACK) : stop - len(word)].strip()
    if not word.isdecimal() or (before and not before.endswith(":")):
        return False
    if int(word) == 1:
        return " 2. " in text[stop : stop + _LONGEST_ITEM]
    return f"{int(word) - 1}. " in text[max(0, stop - _LONGEST_ITEM) : stop]


def _is_initial(word: str) -> bool:
    return len(word) == 2 and word[0].isupper() and word[1] == "."


def _is_dotted(word: str) -> bool:
    """As in U.S, a.m and Ph.D."""
    parts = word.split(".")
    return len(parts) > 1 and all(part.isalpha() and len(part) <= 2 for part in parts)
