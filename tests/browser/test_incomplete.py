"""Samples that lack something: text that the template dropped, or an answer."""

from playwright.sync_api import expect


def test_dropped_text_opens_from_its_heading(notebook):
    view = notebook.show("""
        s = sample_of("a", ["Hi", "<|end|>", "\\n", "4"], texts=[
            Text(name="assistant_0", start=0, end=2, children=[Text(name="reasoning", value="<b>" * 2000)]),
            Text(name="user_0", value="Go on"),
            Text(name="tool_0", start=2, end=4, metadata={"name": "divide", "error": {"message": "no"}}),
            Text(name="user_1", value="Thanks"),
        ])
        Explorer(s)
    """)
    whole = "userleft out by the template: the whole message"
    headings = ["assistantleft out by the template: reasoning", whole, "tooldividefailed", whole]
    expect(view.root.locator(".inif-role")).to_have_text(headings)
    expect(view.root.locator("[data-pos]")).to_have_count(4)
    view.button("left out by the template: reasoning").click()
    expect(view.root.get_by_role("dialog").locator("dd")).to_have_text("<b>" * 2000)


def test_an_error_shows_in_full_without_tokens_or_the_inspector(notebook):
    view = notebook.show("Explorer(sample_of('a', [], error='Traceback:\\n' + 'frame ' * 900 + 'the cause'))")
    view.root.evaluate("root => root.style.width = '600px'")
    banner = view.root.get_by_role("region", name="This sample's error")
    expect(banner).to_be_visible()
    expect(banner).to_contain_text("frame the cause")
