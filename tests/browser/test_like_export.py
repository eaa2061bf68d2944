"""The live explorer and the export of its document look alike."""

from playwright.sync_api import expect

from benchmarks.lab import View

FILLS = "all => all.map(it => it.style.backgroundColor)"
COLORS = "all => all.map(it => getComputedStyle(it).borderTopColor)"


def export_of(notebook, options):
    notebook.run(f"doc.show({options})")
    view = View(notebook.page.locator(".inif-export .inif-explorer"))
    view.token(0).scroll_into_view_if_needed()
    return view


def fills(view):
    return view.root.locator(".inif-token").evaluate_all(FILLS)


def test_tags_and_both_scales(notebook):
    live = notebook.show("""
        doc = cities()
        doc.samples[1].set_extras("logprob", [-80.0] * 5, range(5))
        Explorer(doc, labels=["u", "k", "a", "unused"], color_by="logprob")
    """)
    for position, key in [(1, "2"), (4, "3")]:
        live.token(position).click()
        live.press(key, "Escape")
    live.settle()
    colors, own = live.root.locator(".inif-underline").evaluate_all(COLORS), fills(live)
    live.button("One scale for all samples").click()
    expect(live.root.get_by_role("img", name="Legend")).to_contain_text("80")
    shared = fills(live)
    assert (len(set(colors)), own == shared) == (2, False)

    export = export_of(notebook, "color_by='logprob'")
    assert (export.root.locator(".inif-underline").evaluate_all(COLORS), fills(export)) == (colors, own)
    export.button("One scale for all samples").click()
    expect(export.root.get_by_role("img", name="Legend")).to_contain_text("80")
    assert fills(export) == shared


def test_raw_pieces(notebook):
    live = notebook.show("""
        from tests.chat.chats import SMOL, tokenizer
        smol = tokenizer(SMOL)
        ids = smol.encode("So I think\\nit is")
        pieces = [{"token": it, "id": id} for it, id in zip(smol.convert_ids_to_tokens(ids), ids)]
        doc = document_of(inif.Sample(id="raw", tokens=pieces))
        Explorer(doc, tokenizer=smol)
    """)

    def expect_text(view):
        expect(view.root.locator(".inif-line")).to_have_text(["So I think", "it is"])
        view.find.fill("i think")
        expect(view.root.locator(".inif-match-text")).to_have_text("So I think↵it is")

    expect_text(live)
    expect_text(export_of(notebook, "tokenizer=smol"))
