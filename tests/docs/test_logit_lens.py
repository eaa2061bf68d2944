from inif.samples.provenance import maker_of
from tests.docs.pages import follow


def test_logit_lens():
    page = follow("logit-lens")
    assert page.doc.find(where='lens.top(11) == " Paris"').texts == [" of"]
    assert page.answer.find(where='has("logit_lens")').texts == [" is", " Rome"]
    assert page.undecided.texts == [" of"]
    assert page.ends.texts == [" is", " is", " of", " of"]
    followed = [it.get_expanded_tokens()[-1].logit_lens["layer_0"]["tracking"] for it in page.facts.samples]
    assert [entry["token"] for [entry] in followed] == [" Paris", " Rey", " golf", " tennis"]
    means = [row["mean"] for row in page.by_layer if row["group"] == "Relation=capital"]
    assert max(means[:6]) < 0.01 < 0.2 < max(means)
    assert page.appears[0]["lens.first_layer(target)"] in range(7, 12)
    assert 0 < len(page.disputed) < len(page.doc.samples[0].tokens)
    [sample] = page.doc.samples
    assert maker_of(sample, "ablated_logprob").label == "openai-community/gpt2 with hooks"
    changes = abs(sample.get_extras("ablated_logprob") - sample.get_extras("logprob"))
    assert changes[:5].max() < 1e-3 < changes[5]
