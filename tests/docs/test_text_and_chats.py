from inif import InifDocument
from tests.docs.pages import follow, text_in


def test_text_and_chats():
    page = follow("text-and-chats")
    saved = InifDocument.load("chats.inif.json")
    assert [sample.id for sample in saved.samples] == ["sample_0", "sample_1"]
    assert text_in(saved, "assistant") == text_in(page.doc, "assistant") == "Paris."
    assert (text_in(page.named, "generated"), page.named.samples[0].target) == ("42.", "42")
    assert page.saved.samples[0].get_extras("logprob").compressed().tolist() == [-0.3, -0.1]
    assert page.output.shape[1] == page.inputs["input_ids"].shape[1] + 8
