import pytest

from inif.search.sentences import sentences_in, words_in

# A bar stands between two sentences.
TEXTS = [
    "It costs 3.50 euros.| That is 1,000.5 cents.",
    "So x = 3.| Then y = 4.| 7 is the sum.",
    "Dr. Smith met Mrs. Jones, e.g. at St. Paul's.| They talked.",
    "See Fig. 3 and Eq. 2, cf. Lee et al. (2020).| No.| It is p. 5.",
    "J. K. Rowling and John F. Kennedy saw E. coli.| Odd.",
    "The answer is B.| Paris is the capital.| Take option C.| So it is C.| Wait, no.",
    "The U.S. Army left at 5 p.m. on Monday.| It is in the U.S.| Then it left.",
    "Apples, pears, etc. are fruit.| So are plums, etc.| Beans are not.",
    "Solve for x.| Then stop.",
    "ok. |so we go. |fine",
    'He said "Stop."| She left.| "Really?" she asked.| (Yes.)| **No.**| Fine.',
    "Wait... maybe not.| Hmm...| Let me see.| What?!| Yes… no.",
    "We have 5! = 120 and n! ways.| Great!| 3 more.",
    "Steps:\n|1. Add 2.\n|2. Halve it.| Done.\n\n|- one\n|- two\n|a. First\n|**3.** Third\n|### 4. Fourth",
    "Steps: 1. Add two.| 2. Halve it.",
    "What is 2+2?| 4.| Next one.| Answer: 1.| Therefore done.",
    "We get N.| Adding 3 helps.| Find K.| Given that, go.",
    "It costs $ 5.| He has $ 6 left.| Let $ a. B $ hold.",
    "Step 1. Add two.| Step 2. Halve it.",
    r"Let $f(x) = 1. 5! \cdot a$ hold.| Let \( a. B \) too.| So $x = 3.$| Next.",
    "We get\n|$$\na = 1. \\\\\nB = 2.\n$$\n|and\n|\\[\nc.\nD\n\\]",
    "So\n|\\begin{align*}\nx. Y\n\\end{align*}\n|Done.",
    "It is $5.| He has $6.| She has $7.| Fine.",
    "Run this:\n|```python\nx = a.b()  # Hi. There.\n\nprint(x)\n```\n|Call `a. B()` or os.path.join.| Done.",
    "Cut off:\n|```\nx = 1. Y\nz",
    "See https://example.org/a.b?c=d.| Mail a.b@example.org.| It is true.[1]| Yes.",
    "今天下雨。|你去吗？|他说：“不去！”|好的?|价格是３．５元。",
    "यह घर है।| वह बड़ा है।",
    "هل أنت هنا؟| نعم.| شكرا",
    "Это т.е. пример.| Да.",
    "One\r\n|Two.\r\n\r\n|Three",
    "This paragraph was wrapped by an editor that keeps each of its lines\nshort enough to read.| Yes.",
]


def split(text):
    return [text[start:end] for start, end in sentences_in(text)]


@pytest.mark.parametrize("marked", TEXTS)
def test_sentences_end_where_a_reader_ends_them(marked):
    assert split(marked.replace("|", "")) == [piece.strip() for piece in marked.split("|")]


def test_whitespace_has_no_sentence():
    assert split("") == split(" \n\n ") == []


def test_words_keep_apostrophes_and_decimals():
    text = "Don't pay 1,000.50, naïve_x! 你好 👍🏽"
    words = [text[start:end] for start, end in words_in(text)]
    assert words == ["Don't", "pay", "1,000.50", ",", "naïve_x", "!", "你", "好", "👍🏽"]
