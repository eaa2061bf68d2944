import json
from pathlib import Path

from inif import InifDocument
from tests.converters.records import AGGREGATE, instance, write_lines
from tests.docs.pages import follow


def test_every_eval_ever():
    records = [instance(sample_id=str(number)) for number in range(101)]
    write_lines(Path("run_samples.jsonl"), records[:2])
    Path("run.json").write_text(json.dumps(AGGREGATE))
    # datasets takes a folder of this name in place of the one on the Hub.
    dataset = Path("evaleval/EEE_datastore")
    dataset.mkdir(parents=True)
    write_lines(dataset / "colours.jsonl", records)
    config = {"config_name": "colours", "data_files": [{"split": "samples", "path": "colours.jsonl"}]}
    (dataset / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
    page = follow("every-eval-ever", records=records[:2], aggregate=AGGREGATE, config="colours")
    assert len(page.doc.samples) == 100
    assert InifDocument.load("run_samples.inif.json").metadata.source_eval.framework == "evaleval"
