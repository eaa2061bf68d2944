import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    ("page", "tag"),
    [
        ("README.md", "number"),
        ("docs/python.md", "number"),
        ("docs/logit-lens.md", "place"),
        ("docs/graphs.md", "subject"),
        ("docs/store.md", "place"),
    ],
)
def test_the_examples_run(page, tag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    names = {}
    exec(compile("\n".join(blocks), page, "exec"), names)
    assert len(names["doc"].find(within=tag)) > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
