import pytest

from inif.view.sample_list import Verdict, row_of, score_groups, table_payload
from tests.widget.documents import chats, sample_of


@pytest.mark.parametrize(
    ("score", "verdict"),
    [
        ({"value": "C"}, Verdict.PASS),
        ({"value": "I"}, Verdict.FAIL),
        ({"value": True}, Verdict.PASS),
        ({"value": 0.0}, Verdict.FAIL),
        ({"value": 0.7}, Verdict.NONE),
        ({"value": 10**400}, Verdict.NONE),
        ({"value": {"a": 1}}, Verdict.NONE),
        ({"value": 0.7, "metadata": {"is_correct": True}}, Verdict.PASS),
    ],
)
def test_scores_become_a_verdict(score, verdict):
    assert row_of(0, sample_of("a", "x", scores=[{"scorer": "s", **score}])).verdict == verdict


def test_an_error_outranks_a_score():
    assert (
        row_of(0, sample_of("a", "x", error="oops", scores=[{"scorer": "s", "value": 1}])).verdict
        == Verdict.ERROR
    )


def test_the_preview_skips_what_samples_share_and_the_length_counts_it():
    sample = chats().samples[0]
    assert (row_of(0, sample).opening, row_of(0, sample).length) == ("Capital of Peru?\n", 25)
    sample.texts = []
    assert row_of(0, sample).opening.startswith("Capital of Peru?\nHmm.")


def test_previews_leave_out_an_instruction_that_every_sample_begins_with():
    samples = [
        sample_of("a", f"Would you say the following?\n{claim}") for claim in ("I am\nkind", "I am king")
    ]
    rows = [row_of(key, sample) for key, sample in enumerate(samples)]
    assert table_payload(rows[:1])["previews"] == ["Would you say the following? I am kind"]
    assert table_payload(rows)["previews"] == ["…am kind", "…am king"]


def test_previews_stay_apart_when_other_samples_are_added():
    first, second = "Answer the question with one word only. ", "Think before you give the answer to this: "
    texts = [first + "Why?", first + "How?", first + second + "One", first + second + "Two", "Hi", "Hi"]
    rows = [row_of(key, sample_of("a", text)) for key, text in enumerate(texts)]
    assert table_payload(rows)["previews"] == ["…Why?", "…How?", "…One", "…Two", "Hi", "Hi"]


@pytest.mark.parametrize(
    ("values", "texts"), [("ICP", ["correct", "incorrect", "partly correct"]), ("CAB", ["A", "B", "C"])]
)
def test_the_filter_names_grades_and_leaves_other_letters(values, texts):
    samples = [sample_of("a", "x", scores=[{"scorer": "s", "value": value}]) for value in values]
    assert [group["label"] for group in score_groups(enumerate(samples))] == [f"s = {it}" for it in texts]
