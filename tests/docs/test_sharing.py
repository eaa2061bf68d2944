import json
from pathlib import Path

import inif
from inif.samples.fingerprint import fingerprint
from tests.docs.pages import follow
from tests.view.export.test_page import data_in


def test_sharing():
    sample = inif.example().samples[0]
    for by, name in [("first", "other"), ("second", "answer")]:
        work = {
            "id": sample.id,
            "fingerprint": fingerprint(sample),
            "spans": [{"name": name, "ranges": [[3, 9]]}],
        }
        handed = {"format": "inif-labels", "version": 1, "by": by, "samples": [work]}
        Path(f"homework-{by}.labels.json").write_text(json.dumps(handed))

    page = follow("sharing")
    assert [sample.id for sample in page.failed.samples] == ["kinkaku-ji", "atomium"]
    assert "<title>Where are the landmarks?</title>" in Path("landmarks.html").read_text("utf-8")
    assert page.failed.render_html() in Path("week-3.html").read_text("utf-8")
    shown = data_in(Path("class.html").read_text("utf-8"))["lesson"]["agreement"]["disputes"]["measurement"]
    assert (shown["authors"], shown["starts"]) == (["first", "second"], [3])
