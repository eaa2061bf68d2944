"""A mistyped name is an error with a suggestion, and any other absent name finds nothing and says why."""

import pytest

from inif import QueryError, iter_samples
from inif.analysis import compare, tabulate
from inif.analysis.chosen_tokens import chosen_tokens
from inif.search.names import is_slip
from inif.view.coloring import Coloring
from tests.builders import calls_made, document, sample


@pytest.fixture
def doc():
    first = sample("abc", "first", scores=[{"scorer": "accuracy", "value": "C"}], metadata={"split": "train"})
    for name in ("assistant", "generated", "step1", "tools"):
        first.annotate(name, [(1, 3)])
    first.set_extras("probe", [0.5], [1])
    first.set_extras("logit_lens", [{"layer_0": {"kl": 1.0}, "layer_5": {"kl": 0.0}}], [1])
    return document(first, sample("de", "second"))


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("asistant", "assistant"),
        ("Assistant", "assistant"),
        ("uesr", "user"),
        ("usr", "user"),
        ("hedges", "hedge"),
        ("tool call", "tool_call"),
        ("toolCall", "tool-call"),
        ("step_1", "step1"),
        ("stp1", "step1"),
        ("QA", "qa"),
    ],
)
def test_these_are_slips(name, meant):
    assert is_slip(name, meant)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("step2", "step1"),
        ("step", "step1"),
        ("step10", "step1"),
        ("option_b", "option_a"),
        ("optionB", "optionA"),
        ("option_b", "option"),
        ("incorrect", "correct"),
        ("unsafe", "safe"),
        ("answer?", "answer"),
        ("PER", "PET"),
        ("猫", "犬"),
    ],
)
def test_these_are_other_names(name, other):
    assert not is_slip(name, other)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ('not tagged("genrated")', "generated"),
        ('tag.share("genrated")', "generated"),
        ('role == "Assistant"', "assistant"),
        ('prev(role) not in ["user", "sytem"]', "system"),
        ('score("acuracy") == "C"', "accuracy"),
        ('metadata("Split") == "train"', "split"),
        ('not has("prboe")', "probe"),
        ('extra("probes") > 0', "probe"),
        ("prboe", "probe"),
        ("lens.entrpy", "lens.entropy"),
    ],
)
@pytest.mark.parametrize(
    "verb",
    [
        lambda doc, value: doc.find(where=value),
        compare,
        tabulate,
        lambda doc, value: Coloring(value, doc.samples),
    ],
)
def test_a_slip_in_a_value_is_refused_by_every_verb(doc, verb, value, meant):
    with pytest.raises(QueryError, match=f"did you mean '?{meant}"):
        verb(doc, value)


@pytest.mark.parametrize(
    "call",
    [
        lambda doc: doc.find("b", within="asistant"),
        lambda doc: doc.samples[1].find("b", within="asistant"),
        lambda doc: chosen_tokens(doc.find("b"), "asistant"),
        lambda doc: tabulate(doc, within="asistant"),
        lambda doc: compare(doc, "probe", tags=["step1", "asistant"]),
        lambda doc: compare(doc, "probe", score="Accuracy"),
    ],
)
def test_a_slip_in_an_argument_is_refused(doc, call):
    with pytest.raises(QueryError, match="did you mean 'a"):
        call(doc)


@pytest.mark.parametrize(
    ("where", "count", "reason"),
    [
        ('not tagged("step2")', 5, "tag 'step2'; the document has 'assistant', 'generated', 'step1'"),
        ('not tagged("generates", exact=True)', 5, "tag 'generates'"),
        ('tagged("tool")', 0, "tag 'tool'"),
        ('role == "user"', 0, "role 'user'"),
        ('score("judge")', 0, "scorer 'judge'"),
        ('metadata("topic")', 0, "metadata key 'topic'"),
        ("logprob < -5", 0, "extra 'logprob'"),
        ('score("accuracy") == 1', 0, "compares text with a number"),
    ],
)
def test_any_other_absent_name_is_explained(doc, where, count, reason):
    hits = doc.find(where=where)
    assert len(hits) == count
    assert reason in repr(hits[:1])
    assert reason in repr(tabulate(hits))
    assert reason.partition(" '")[0] in hits._repr_html_()


def test_a_verb_without_a_result_warns_of_an_absent_tag(doc):
    with pytest.warns(UserWarning, match="no sample has the tag 'answer'"):
        assert chosen_tokens(doc, "answer") == []


def test_a_name_that_only_a_distant_sample_has_is_no_slip():
    doc = document(*["a"] * 80)
    doc.samples[0].annotate("cause", [(0, 1)])
    doc.samples[-1].annotate("pause", [(0, 1)])
    assert not doc.samples[0].find(within="pause")


def test_asking_each_sample_for_an_absent_name_stays_linear():
    documents = [document(*["a"] * count) for count in (100, 2000)]
    small, large = (it.samples[0] for it in documents)
    small.find(within="new")
    assert calls_made(lambda: large.find(within="new")) == calls_made(lambda: small.find(within="new"))


@pytest.mark.parametrize("layer", [3, 6, -2])
def test_a_layer_that_was_not_kept_is_refused(doc, layer):
    with pytest.raises(QueryError, match=f"layer {layer} of the lens was not kept; it has the layers 0, 5"):
        doc.find(where=f"not lens.kl({layer}) > 1")


def test_a_sample_without_a_lens_is_not_refused(doc):
    assert "extra 'logit_lens'" in repr(doc.samples[1].find(where="lens.kl(5) == 0"))


def test_an_extra_that_is_no_lens_is_not_read_as_an_empty_one(doc):
    with pytest.raises(QueryError, match="'probe' holds no lens"):
        compare(doc, "probe.entropy")


@pytest.mark.parametrize(
    "ask",
    [
        lambda it: it.annotation_positions("genrated"),
        lambda it: it.create_span_from_tag("genrated", "new"),
        lambda it: it.get_extras("probes"),
        lambda it: it.select_by_span("answr"),
        lambda it: it.select_by_span("answer", by="Reviewer"),
    ],
)
def test_the_verbs_of_a_sample_refuse_a_slip(doc, ask):
    doc.find("b").add_spans("answer", by="reviewer")
    with pytest.raises(QueryError, match="did you mean"):
        ask(doc.samples[0])


@pytest.mark.parametrize(
    "remove",
    [
        lambda it: it.remove_annotation("genrated"),
        lambda it: it.find("b").untag("genrated"),
        lambda it: it.find("b").remove_extra("probes"),
    ],
)
def test_removing_a_mistyped_name_warns(doc, remove):
    with pytest.warns(UserWarning, match="to remove; did you mean"):
        remove(doc)


def test_a_file_with_two_like_tags_can_be_searched_a_sample_at_a_time(doc, tmp_path):
    doc.find("a").tag("hedge")
    doc.find("d").tag("hedges")
    assert [it.annotation_positions("hedge") for it in doc.samples] == [[0], []]
    doc.save(path := tmp_path / "run.inif")
    with pytest.warns(UserWarning, match="did you mean 'hedges'"):
        assert [it.find(within="hedge").texts for it in iter_samples(path)] == [["a"], []]
    with pytest.raises(QueryError, match="did you mean 'assistant'"):
        next(iter_samples(path)).find(within="asistant")


def test_a_key_that_no_value_has_is_noted(doc):
    [note] = doc.find(where='logit_lens["layer_5"]["kll"] == 0').notes
    assert note == "No value that was read has the key 'kll'; they have 'kl'."
    assert not doc.find(where='logit_lens["layer_5"]["kl"] == 0').notes
