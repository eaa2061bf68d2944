"""The text that troubles similar tools, in an exported page."""

from playwright.sync_api import expect

from inif import Sample
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from tests.browser.test_awkward_text import MARKUP, SIGNS, copied
from tests.widget.documents import document_of, long_text, sample_of

LEFTS = """(root, words) => words.map((word) => {
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const range = new Range();
  range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
  range.setEnd(texts.currentNode, range.startOffset + word.length);
  return range.getBoundingClientRect().left;
})"""


def of_tokens(*strings):
    return document_of(sample_of("a", list(strings)))


def selected(view):
    return view.root.locator(".inif-selected-count")


def test_split_characters_are_drawn_once_and_each_piece_can_be_selected(opened):
    view = opened(of_tokens("Hi ", "🙂", "", "", "", "東", "", "", "!"))
    expect(view.root.locator(".inif-line")).to_have_text("Hi 🙂東!")
    for position in range(1, 8):
        view.token(position).click()
        expect(selected(view)).to_contain_text(f"[{position}, {position + 1})")
    view.drag(1, 7)
    assert copied(view) == "🙂東"


def test_blank_and_special_tokens_are_visible_and_distinct_in_the_text_and_the_lens(opened):
    strings = ["a", " ", "\n\n", "\t", "", "\u200b", "<|endoftext|>"]
    doc = of_tokens(*strings)
    doc.samples[0].set_extras("logit_lens", [{"layer_0": string} for string in strings])
    view = opened(doc)
    signs = ["·", "↵↵", "⇥", "∅", "200B"]
    assert [view.token(position).evaluate(SIGNS) for position in range(1, 6)] == signs
    expect(view.cell(6, 0)).to_have_text("<|endoftext|>")
    assert [view.cell(position, 0).evaluate(SIGNS) for position in range(1, 6)] == signs
    expect(view.token(6)).to_contain_class("inif-special")
    view.press("ControlOrMeta+a")
    assert copied(view) == "".join(strings)


def test_markup_is_shown_as_text_everywhere(opened):
    doc = document_of(*(sample_of(text, MARKUP, target=text) for text in MARKUP))
    for text in MARKUP:
        doc.samples[0].annotate(text, [(0, 4)])
        doc.samples[0].tokens[0].set_extra(text, text)
    title = "</title>" + "".join(MARKUP)
    view = opened(doc, title=title, color_by=MARKUP[3])
    view.token(0).click()
    for place in (".inif-token", ".inif-underline", ".inif-sample-id", "[data-extra] .inif-value"):
        expect(view.root.locator(place)).to_have_text(MARKUP)
    expect(view.page).to_have_title(title)
    expect(view.page.locator(".inif-export > div:has(> bdi)")).to_have_text(title)
    view.press("i")
    expect(view.root.get_by_role("dialog")).to_contain_text(MARKUP[0])
    view.press("Escape")
    view.find.fill(MARKUP[3])
    expect(view.root.locator(".inif-match mark").first).to_have_text(MARKUP[3])
    expect(view.page.locator("img, s")).to_have_count(0)
    expect(view.page.locator("script")).to_have_count(1)
    assert view.page.evaluate("window.ran") is None


def test_right_to_left_text_keeps_its_order_and_flips_nothing_else(opened):
    doc = of_tokens(
        "ذهب", " الولد", " إلى", " المدرسة", " في", " الصباح", "\n", "one", " \u202etwo", " three"
    )
    doc.samples[0].annotate("goal", [(2, 4)])
    view = opened(doc)
    lefts = [view.token(position).bounding_box()["x"] for position in range(10)]
    assert lefts[:6] == sorted(lefts[:6], reverse=True)
    assert lefts[7:] == sorted(lefts[7:])
    assert abs(view.underlines("goal").bounding_box()["x"] - lefts[3]) < 3


def test_values_that_json_spoils_are_shown_as_they_are(opened):
    doc = of_tokens("a", "b")
    odd = [float("nan"), float("inf"), float("-inf"), None, 2**53 + 1, 1.0, 1, True, -0.123456, 0.1]
    for number, value in enumerate(odd):
        doc.samples[0].tokens[1].set_extra(f"extra {number}", value)
    view = opened(doc, color_by="extra 1")
    view.token(1).click()
    expect(view.root.locator("[data-extra] .inif-value")).to_have_text(
        ["NaN", "Infinity", "-Infinity", "null", "9007199254740993", "1.0", "1", "true", "-0.123456", "0.1"]
    )


def test_a_million_tokens_without_a_newline_open_scroll_and_are_searched(opened):
    part = long_text(10_000).samples[0].expanded_columns()
    sample = Sample(id="long", tokens=TokenList(Columns.join([part] * 100)))
    view = opened(document_of(sample))
    expect(selected(view)).to_have_text("1,000,000 tokens")
    emptiest = view.text.evaluate("""async (text) => {
      let emptiest = Infinity;
      for (let step = 1; step <= 30; step++) {
        text.scrollTop = (step / 31) * text.scrollHeight;
        await new Promise(requestAnimationFrame);
        const { top, bottom } = text.getBoundingClientRect();
        const boxes = [...text.querySelectorAll("[data-pos]")].map((it) => it.getBoundingClientRect());
        emptiest = Math.min(emptiest, boxes.filter((it) => it.top > top && it.bottom < bottom).length);
      }
      return emptiest;
    }""")
    assert emptiest > 200
    assert int(view.root.locator("[data-pos]").first.get_attribute("data-pos")) > 900_000
    assert view.page.locator("*").count() < 5000
    view.find.fill("needle")
    expect(view.count).to_have_text("100 matches")
    view.press("Shift+Enter")
    expect(view.token(999_990)).to_be_in_viewport()


def test_one_of_two_arabic_words_inside_english_is_underlined_alone(opened):
    doc = of_tokens("He", " said", " صباح", " الخير", " to", " us")
    doc.samples[0].annotate("first", [(2, 3)])
    view = opened(doc)
    other = view.token(3).bounding_box()
    expect(view.underlines("first")).to_have_count(1)
    line = view.underlines("first").bounding_box()
    assert abs(line["x"] - other["x"] - other["width"]) < 2
    assert abs(line["x"] + line["width"] - view.token(4).bounding_box()["x"]) < 3


def test_a_match_in_arabic_reads_from_right_to_left(opened):
    view = opened(of_tokens("He", " said", " ذهب", " الولد", " إلى", " المدرسة"))
    view.find.fill("الولد")
    row = view.root.locator(".inif-match-text")
    expect(row).to_contain_text("الولد")
    lefts = row.evaluate(LEFTS, ["said", "ذهب", "الولد", "إلى", "المدرسة"])
    assert lefts == sorted(lefts, reverse=True)
