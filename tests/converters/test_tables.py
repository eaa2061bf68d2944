import datasets
import pandas as pd
import pyarrow as pa
import pytest

from inif.converters.text import from_text_files, from_texts
from tests.chat.chats import call, said, tagged, text_of, with_template

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FRAME = pd.DataFrame(
    {
        "id": ["007", "b"],
        "text": ['One, "two";\nthree', "NA"],
        "target": [4, None],
        "level": [1, 2],
        "ok": [True, False],
    }
)
EXPECTED = [
    ("007", 'One, "two";\nthree', "4", {"level": 1, "ok": True}),
    ("b", "NA", None, {"level": 2, "ok": False}),
]


def facts(document):
    return [(sample.id, text_of(sample), sample.target, sample.metadata) for sample in document.samples]


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame.copy,
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.set_index("id"),
        pa.Table.from_pandas,
        datasets.Dataset.from_pandas,
    ],
)
def test_a_frame_gives_its_rows(smol, form):
    assert facts(from_texts(form(FRAME), smol)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "before", "options"),
    [
        ("a.csv", "", {}),
        ("a.CSV", "\ufeff", {"sep": ";", "lineterminator": "\r\n"}),
        ("a.csv", "sep=|\n", {"sep": "|"}),
        ("a.csv", "Results of May,,,,\n,,,,\n\n", {}),
        ("a.tsv", "", {"sep": "\t"}),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(smol, tmp_path, name, before, options):
    (tmp_path / name).write_bytes((before + FRAME.to_csv(index=False, **options)).encode())
    assert facts(from_text_files(tmp_path / name, smol)) == EXPECTED


def test_parquet_keeps_each_calls_own_arguments(tmp_path):
    chats = [[said("user", "Go"), said("assistant", "", tool_calls=[call("f", {key: 1})])] for key in "ab"]
    pd.DataFrame({"messages": chats}).to_parquet(tmp_path / "a.parquet")
    samples = from_text_files(tmp_path / "a.parquet", with_template("qwen3")).samples
    assert [tagged(sample, "tool_call") for sample in samples] == [
        [f'{{"name": "f", "arguments": {{"{key}": 1}}}}'] for key in "ab"
    ]
    (tmp_path / "b.parquet").write_text("no")
    with pytest.raises(ValueError, match=r"b\.parquet: not a Parquet file"):
        from_text_files(tmp_path / "b.parquet")


def test_a_row_that_does_not_fit_is_named_and_stops_no_other(smol, tmp_path):
    (tmp_path / "a.csv").write_text(f"text,level\nOne, two,1\n{'long ' * 30_000},2\n")
    with pytest.warns(UserWarning, match="line 2 of a.csv has 3 cells under 2"):
        broken, long = from_text_files(tmp_path / "a.csv", smol).samples
    assert (bool(broken.error), len(long.texts[0].value)) == (True, 150_000)


def test_quotes_in_a_tsv_may_be_plain_text(smol, tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlevel\n"Hi" she said\t1\n')
    assert text_of(from_text_files(tmp_path / "a.tsv", smol).samples[0]) == '"Hi" she said'


def test_text_that_looks_like_numbers_stays_as_typed_and_other_numbers_are_numbers(smol, tmp_path):
    (tmp_path / "a.csv").write_text(
        "ID, Prompt, Response, Target, p\nq, Half?, 0.50, 0.50, 5E-01\nr, More?, , , 0.250\n"
    )
    first, second = from_text_files(tmp_path / "a.csv", smol).samples
    assert (first.id, tagged(first, "generated"), first.target, first.metadata["p"]) == (
        "q",
        ["0.50"],
        "0.50",
        0.5,
    )
    (tmp_path / "b.csv").write_text("prompt,response\nMore?,\n")
    for sample in (second, *from_text_files(tmp_path / "b.csv", smol).samples):
        assert (tagged(sample, "user"), tagged(sample, "generated")) == (["More?"], [])
