import copy
import hashlib
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inif
from inif import cli, merge
from inif.base.span_details import status_of
from inif.samples import provenance
from inif.search.spans import EVERY_SPAN, span_arrays

LENGTH = 8


def document():
    """Three samples, whose first five tokens are shared."""
    samples = [
        inif.Sample(
            id=name,
            tokens=[{"token": f" t{at}", "id": at + shift * (at > 4)} for at in range(LENGTH)],
            texts=[{"name": "text_0", "start": 0, "end": LENGTH}],
        )
        for name, shift in (("a", 0), ("b", 10), ("c", 20))
    ]
    return inif.InifDocument(metadata={"model": {"name": "m"}}, samples=samples).deduplicate_sequences()


def labelled(name="plan", positions=(5, 6), tags=(), **metadata):
    made = document()
    made.samples[0].add_span(name, positions, tags, {"by": "first"} | metadata, expanded=True)
    return made


def records(doc):
    found = span_arrays(doc.samples, None, EVERY_SPAN)
    return {(doc.samples[number].id, key) for number, key in zip(found.numbers, found.keys, strict=True)}


def tagged(doc):
    return {
        (sample.id, tag.name, at)
        for sample in doc.samples
        for tag in sample.annotations
        for at in sample.annotation_positions(tag.name, expanded=True)
    }


@st.composite
def copies(draw):
    made = document()
    places, few = st.lists(st.sampled_from([1, 4, 6]), max_size=2), st.sampled_from("xy")
    details = st.fixed_dictionaries({}, optional={"by": few, "at": few, "note": few})
    for sample in made.samples:
        for _ in range(draw(st.integers(0, 3))):
            tags = draw(st.sampled_from([[], ["suggested"], ["rejected"]]))
            sample.add_span(draw(few), draw(places), tags, draw(details), expanded=True)
        for name in draw(st.lists(few, max_size=2)):
            sample.annotate_positions(name, draw(places), expanded=True)
        for at in draw(places):
            sample.set_extras(draw(few), [at / 2], [at])
        if draw(st.booleans()):
            sample.finish(draw(few))
            sample.metadata[draw(few)] = 1
    if names := draw(st.lists(few, unique=True)):
        made.codebook = names
    kept = draw(st.sampled_from(["abc", "abc", "ab", "c"]))
    made = made.subset(lambda sample: sample.id in kept)
    return made.expand_sequences() if draw(st.booleans()) else made


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(copies(), min_size=2, max_size=3), st.randoms())
def test_merging_keeps_all_in_any_order_and_only_once(given_copies, random):
    before = copy.deepcopy(given_copies)
    with warnings.catch_warnings(action="ignore"):
        merged = merge(given_copies)
        assert merge(random.sample(given_copies, len(given_copies))) == merged
        assert merge([merged, *given_copies]) == merged
    assert merge([merged]) == merge([merged, merged]) == merged
    assert inif.InifDocument.from_dict(merged.to_dict()) == merged
    assert records(merged) == set().union(*map(records, given_copies))
    assert tagged(merged) == set().union(*map(tagged, given_copies))
    for sample in (sample for it in given_copies for sample in it.samples):
        joined = merged.get_sample(sample.id)
        assert set(sample.finished_by) <= set(joined.finished_by)
        assert sample.metadata.keys() <= joined.metadata.keys()
        for key in "xy":
            assert set(sample.get_extras(key).compressed()) <= set(joined.get_extras(key).compressed())
        notes = json.dumps([span.metadata for span in joined.spans])
        assert all(
            f'"note": "{it.metadata["note"]}"' in notes for it in sample.spans if "note" in it.metadata
        )
    for sample in merged.samples:
        sample.metadata["changed"] = True
        for span in sample.spans:
            span.metadata["changed"] = True
    assert given_copies == before


def test_a_real_document_comes_through_whole():
    doc = inif.example()
    doc.sentences().add_spans("sentence", by="first")
    assert merge([doc, inif.example()]).to_dict() == doc.to_dict()
    assert merge([inif.example().expand_sequences(), doc]).to_dict() == doc.to_dict()


def test_a_decision_beats_a_later_suggestion_and_the_other_version_is_kept():
    with pytest.warns(UserWarning, match="'plan' at 5:7 by 'first' has several versions"):
        merged = merge([labelled(tags=["suggested"], at="2027"), labelled(at="2026", note="yes")])
    [span] = merged.samples[0].spans
    assert (status_of(span), span.metadata["note"]) == ("labelled", "yes")
    assert span.metadata["other_versions"] == [
        {"tags": ["suggested"], "metadata": {"by": "first", "at": "2027"}}
    ]


def test_the_later_of_two_decisions_counts():
    with pytest.warns(UserWarning, match="several versions"):
        merged = merge([labelled(at="2026"), labelled(tags=["rejected"], at="2027")])
    assert len(merged.find_spans()) == 0


@pytest.mark.filterwarnings("error")
def test_a_version_that_only_adds_to_another_is_no_difference():
    [span] = merge([labelled(at="2026"), labelled(at="2027", note="sure")]).samples[0].spans
    assert span.metadata == {"by": "first", "at": "2027", "note": "sure"}


@pytest.mark.parametrize("edit", [{"name": "check"}, {"positions": [6, 7]}])
def test_an_edited_span_is_reported(edit):
    with pytest.warns(UserWarning, match="come from different copies, and both are kept"):
        assert len(merge([labelled(), labelled(**edit)]).samples[0].spans) == 2


def test_other_tokens_are_named():
    other = document()
    other.samples[1].tokens[-1].token = " new"
    with pytest.raises(ValueError, match=r"token 7 of sample 'b' is ' t7' \(id 17\) in copy 1 and ' new'"):
        merge([document(), other], prefer_first=True)
    del other.samples[1].tokens[-1]
    with pytest.raises(ValueError, match="missing in copy 2"):
        merge([document(), other])


def test_clashing_codebooks_are_named():
    one, other = document(), document()
    one.codebook, other.codebook = {"plan": "this"}, {"plan": "that"}
    with pytest.raises(ValueError, match=r"copy 2 and copy 1: .*'plan' has the definition 'this' in one"):
        merge([one, other])


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("the extra 'p' of token 1", lambda sample, value: sample.set_extras("p", [value], [1])),
        ("metadata.deep.key", lambda sample, value: sample.metadata.update(deep={"key": value})),
        ("target", lambda sample, value: setattr(sample, "target", str(value))),
        (
            "the score 's'",
            lambda sample, value: sample.scores.append(inif.SampleScore(scorer="s", value=value)),
        ),
        ("the list of texts", lambda sample, value: setattr(sample.texts[0], "name", str(value))),
        ("the tag 'user'", lambda it, value: it.annotate("user", [(value, 4)], {"source": "message_role"})),
        ("'t'.metadata.k", lambda sample, value: sample.annotate("t", [(1, 2)], {"k": value}, expanded=True)),
    ],
)
def test_values_that_differ_are_an_error_unless_the_first_is_preferred(place, change):
    one, other = document(), document().expand_sequences()
    change(one.samples[0], 1)
    change(other.samples[0], 2)
    with pytest.raises(ValueError, match=f"in sample 'a', {place} .* copy 1 and .*copy 2"):
        merge([one, other])
    with pytest.warns(UserWarning, match="only the first value is kept"):
        assert merge([one, other], prefer_first=True) == one.expand_sequences()


def test_two_models_values_are_never_mixed():
    one, other = document(), document()
    for doc, at in ((one, 5), (other, 6)):
        doc.samples[0].set_extras("logprob", [-1.0], [at])
        provenance.record(doc.samples[0], "logprob", provenance.Maker(f"model {at}"))
    with pytest.raises(ValueError, match="the model behind 'logprob'"):
        merge([one, other])
    with pytest.warns(UserWarning, match="only the first"):
        assert merge([one, other], prefer_first=True) == one


@pytest.mark.parametrize("wrong", [[], "one.inif", [3]])
def test_what_is_no_list_of_copies_is_refused(wrong):
    with pytest.raises(ValueError, match=r"no document|in a list|not a int"):
        merge(wrong)


def hand_in(path, by="student", sample=(), **fields):
    spelled = json.dumps([[f" t{at}" for at in range(LENGTH)], list(range(LENGTH))], separators=(",", ":"))
    entry = {
        "id": "a",
        "fingerprint": hashlib.sha256(spelled.encode()).hexdigest()[:16],
        "finished": True,
        "spans": [{"name": "plan", "ranges": [[3, 6]], "metadata": {"note": "hm", "by": "somebody else"}}],
    }
    whole = {"format": "inif-labels", "version": 1, "by": by, "samples": [entry | dict(sample)]}
    path.write_text(json.dumps(whole | fields), "utf-8-sig")
    return path


def test_handed_in_files_land_on_their_document(tmp_path):
    files = [hand_in(tmp_path / f"{name}.labels.json", name) for name in ("one", "two")]
    merged = merge([*files, document()])
    assert merged.samples[0].finished_by == merged.authors == ["one", "two"]
    assert merged.find_spans("plan").texts == [" t3 t4 t5"] * 2
    assert merge([merged, *files[::-1]]) == merged
    with pytest.raises(ValueError, match="need theirs too"):
        merge(files)
    with pytest.raises(ValueError, match="inif merge DOCUMENT"):
        inif.InifDocument.load(files[0])


def from_page(path, name="plan", *, at="1", browsers=("x",), task=(), sample=(), **fields):
    task = {"unit": "token", "within": None, "codebook": [{"name": "plan"}, {"name": "check"}]} | dict(task)
    sample = {"spans": [{"name": name, "ranges": [[3, 6]]}]} | dict(sample)
    return hand_in(path, sample=sample, at=at, browsers=browsers, task=task, **fields)


@pytest.mark.parametrize("order", [1, -1])
def test_a_later_file_replaces_the_one_that_it_went_on_from(tmp_path, order):
    files = [
        from_page(tmp_path / "a.json"),
        from_page(tmp_path / "b.json", "check", at="2", browsers=["x", "y"]),
    ]
    with pytest.warns(UserWarning, match="b.json replaces .*a.json"):
        merged = merge([document(), *files[::order]])
    assert [span.name for span in merged.samples[0].spans] == ["check"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"browsers": ["y"]}, "are both by 'student' and both label 'a'"),
        ({"browsers": ["y"], "by": "Student"}, "are both by"),
        ({"browsers": ["x", "y"], "at": "0"}, "are both by"),
        ({"browsers": ["y"], "task": {"unit": "word"}}, "different pages: .* labelled each word as"),
        ({"by": "other", "task": {"codebook": ["plan"]}}, "different pages"),
        ({"by": "other", "task": {"within": "user"}}, "each token within 'user'"),
        ({"by": "other", "task": {"codebook": "codes.json"}}, "Expected `array`"),
    ],
)
def test_namesakes_and_files_of_another_page_are_refused(tmp_path, other, cause):
    with pytest.raises(ValueError, match=cause):
        merge([document(), from_page(tmp_path / "a.json"), from_page(tmp_path / "b.json", **other)])


def test_the_pages_task_is_remembered_and_the_documents_wording_stands(tmp_path):
    doc = document()
    doc.codebook = {"plan": "Clearer"}
    task = {"codebook": [{"name": "plan", "definition": "Vague"}, {"name": "check", "definition": "Tests"}]}
    merged = merge([doc, from_page(tmp_path / "a.json", task=task)])
    assert {name: it.definition for name, it in merged.codebook.items()} == {
        "plan": "Clearer",
        "check": "Tests",
    }
    assert merged.metadata.extra["labelling_scope"] == {"unit": "token", "within": None}
    assert list(doc.codebook) == ["plan"]


def test_a_revised_file_does_not_join_the_labels_that_it_revises(tmp_path):
    first, revised = from_page(tmp_path / "a.json"), from_page(tmp_path / "b.json", "check", at="2")
    merged = merge([document(), first])
    assert merge([merged, first]).samples == merged.samples
    with pytest.raises(ValueError, match=r"b\.json.*already has labels by 'student' that this file lacks"):
        merge([merged, revised])
    with pytest.raises(ValueError, match="already has labels by 'student'"):
        merged.import_spans(revised)
    assert [span.name for span in merged.samples[0].spans] == ["plan"]
    assert merge([merged, from_page(tmp_path / "c.json", "check", by="other")]).authors == [
        "other",
        "student",
    ]


def test_importing_a_handed_in_file_remembers_its_authors_task(tmp_path):
    doc = document()
    doc.import_spans(from_page(tmp_path / "a.json", task={"within": "user"}))
    assert doc.metadata.extra["review_scopes"] == [{"unit": "token", "within": "user", "by": doc.authors[0]}]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sample": {"id": "b"}}, "sample 'b': these labels were made on other tokens"),
        ({"sample": {"id": "z"}}, "no such sample"),
        ({"sample": {"spans": [{"name": "x", "ranges": [[0, 9]]}]}}, "outside the 8 tokens"),
        ({"sample": {"spans": [{"name": "x", "ranges": []}]}}, "has no tokens"),
        ({"sample": {"spans": [{"name": "x", "ranges": [[0, 8]]}] * 101}}, "more than 100 times"),
        ({"sample": {"spans": [{"name": "x"}]}}, "missing required field `ranges`"),
        ({"version": 2}, "it has version 2"),
        ({"by": " "}, "an author's name"),
    ],
)
def test_a_faulty_handed_in_file_is_named(tmp_path, fields, cause):
    with pytest.raises(ValueError, match=f"bad.json: .*{cause}"):
        merge([document(), hand_in(tmp_path / "bad.json", **fields)])


def test_the_command_writes_one_file_and_replaces_none(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    labelled().save("one.inif")
    labelled("check").save("two.inif.json")
    command = ["merge", "one.inif", "two.inif.json", hand_in(tmp_path / "3.json").name, "-o", "all.inif"]
    assert cli.main(command) == 0
    printed = capsys.readouterr()
    assert printed.out == "all.inif: 3 samples, 24 tokens, 3 spans, 2 authors\n"
    assert printed.err.startswith("warning: all.inif: the copies differ")
    assert cli.main(command) == 1
    assert "pass --force" in capsys.readouterr().err
