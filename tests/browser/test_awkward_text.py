"""Text that similar tools have drawn, copied or tagged wrongly."""

from playwright.sync_api import expect

MARKUP = ["<s>", "<!--", "</script>", "<img src=x onerror=window.ran=1>"]
SIGNS = "token => [...token.querySelectorAll('[data-sign]')].map(sign => sign.dataset.sign).join('')"


def show_tokens(notebook, strings):
    return notebook.show(f"s = sample_of('a', {strings!r}); w = Explorer(s); w")


def copied(view):
    view.press("ControlOrMeta+c")
    expect(view.root).to_contain_text("Copied")
    return view.page.evaluate("navigator.clipboard.readText()")


def test_split_characters_are_drawn_once_and_each_piece_can_be_selected(notebook):
    view = show_tokens(notebook, ["Hi ", "🙂", "", "", "", "東", "", "", "!"])
    expect(view.root.locator(".inif-line")).to_have_text("Hi 🙂東!")
    for position in range(1, 8):
        view.token(position).click()
        assert notebook.value("w.selection") == [(position, position + 1)]
    view.drag(1, 7)
    assert copied(view) == "🙂東"


def test_blank_and_special_tokens_are_visible_distinct_and_copied_exactly(notebook):
    strings = ["a", " ", "\n\n", "\t", "", "\u200b", "<|endoftext|>"]
    view = show_tokens(notebook, strings)
    assert [view.token(position).evaluate(SIGNS) for position in range(1, 6)] == ["·", "↵↵", "⇥", "∅", "200B"]
    expect(view.token(6)).to_contain_class("inif-special")
    assert view.token(3).bounding_box()["y"] > view.token(2).bounding_box()["y"] + 20
    for position in reversed(range(1, 7)):
        view.token(position).click()
        assert notebook.value("w.selection") == [(position, position + 1)]
    view.press("ControlOrMeta+a")
    assert copied(view) == "".join(strings)


def test_markup_is_shown_as_text_everywhere(notebook):
    view = notebook.show(f"""
        markup = {MARKUP!r}
        doc = document_of(*(sample_of(text, markup, target=text) for text in markup))
        doc.metadata.model.name = markup[3]
        for text in markup:
            doc.samples[0].annotate(text, [(0, 4)])
            doc.samples[0].tokens[0].set_extra(text, text)
        w = Explorer(doc, color_by=markup[3], height=900); w.query = markup[3]; w
    """)
    view.token(0).click()
    for place in (".inif-token", ".inif-underline", ".inif-sample-id", "[data-extra] .inif-value"):
        expect(view.root.locator(place)).to_have_text(MARKUP)
    expect(view.root.locator(".inif-match mark").first).to_have_text(MARKUP[3])
    view.press("i")
    expect(view.root.get_by_role("dialog")).to_contain_text(MARKUP[3])
    expect(view.root.locator("img, script, s")).to_have_count(0)
    assert notebook.page.evaluate("window.ran") is None


def test_words_after_an_emoji_and_after_crlf_get_the_same_tokens_by_mouse_and_by_regex(notebook):
    view = show_tokens(notebook, ["👩", "", "\u200d", "🔬", "", " al", "pha", "\r\n", "be", "ta", " end"])
    for position in (5, 9):
        view.token(position).dblclick()
        view.tag("mouse")
    view.search("alpha|beta", "Regex")
    view.root.get_by_label("Tag for all matches").fill("regex")
    view.button("Tag all").click()
    assert notebook.value("w.annotations") == {"mouse": [(5, 7), (8, 10)], "regex": [(5, 7), (8, 10)]}


def test_tagging_two_arabic_words_of_six_keeps_their_order(notebook):
    view = show_tokens(notebook, ["ذهب", " الولد", " إلى", " المدرسة", " في", " الصباح"])

    def lefts():
        return [view.token(position).bounding_box()["x"] for position in range(6)]

    before = lefts()
    assert before == sorted(before, reverse=True)
    view.drag(2, 3)
    view.tag("goal")
    view.settle()
    assert lefts() == before
    assert notebook.value("w.annotations") == {"goal": [(2, 4)]}
    line, first = view.underlines("goal").bounding_box(), view.token(2).bounding_box()
    assert abs(line["x"] - before[3]) < 3
    assert abs(line["x"] + line["width"] - first["x"] - first["width"]) < 3


def test_a_direction_override_cannot_flip_what_follows(notebook):
    view = show_tokens(notebook, ["one", " \u202etwo", " three", " four"])
    lefts = [view.token(position).bounding_box()["x"] for position in range(4)]
    assert lefts == sorted(lefts)
    assert view.token(1).evaluate(SIGNS) == "202E"


def test_values_that_json_spoils_are_shown_as_they_are(notebook, view):
    notebook.execute("""
        odd = {"a": float("nan"), "b": float("inf"), "c": float("-inf"), "d": None, "e": 2**53 + 1}
        for key, value in odd.items():
            s.tokens[0].set_extra(key, value)
        s.tokens[0].pop_extra("logprob")
        w.color_by = "b"
    """)
    view.token(0).click()
    values = view.root.locator("[data-extra] .inif-value")
    expect(values).to_have_text(["NaN", "Infinity", "-Infinity", "null", "9007199254740993"])
    values.last.click()
    view.enter("9007199254740995")
    assert notebook.value("s.tokens[0].e") == 2**53 + 3


def test_a_hundred_thousand_tokens_without_a_newline_scroll_and_are_searched(notebook):
    view = notebook.show("w = Explorer(long_text(100_000)); w")
    expect(view.text).to_have_attribute("data-complete", "true")
    emptiest = view.text.evaluate("""async (text) => {
      let emptiest = Infinity;
      for (let step = 1; step <= 30; step++) {
        text.scrollTop = (step / 40) * text.scrollHeight;
        await new Promise(requestAnimationFrame);
        const { top, bottom } = text.getBoundingClientRect();
        const boxes = [...text.querySelectorAll("[data-pos]")].map((it) => it.getBoundingClientRect());
        emptiest = Math.min(emptiest, boxes.filter((it) => it.top > top && it.bottom < bottom).length);
      }
      return emptiest;
    }""")
    assert emptiest > 200
    expect(view.token(0)).to_have_count(0)
    assert notebook.page.locator("*").count() < 5000

    view.search("needle")
    expect(view.count).to_have_text("1 match")
    strip = view.root.locator(".inif-overview")
    notebook.page.wait_for_function(
        "strip => strip.getContext('2d').getImageData(8, strip.height - 4, 1, 4).data.some(Boolean)",
        arg=strip.element_handle(),
    )
    view.press("Enter")
    expect(view.token(99_990)).to_be_in_viewport()
    assert notebook.value("w.selected.texts") == [" needle"]
    strip.click(position={"x": 5, "y": 0})
    expect(view.token(0)).to_be_in_viewport()
