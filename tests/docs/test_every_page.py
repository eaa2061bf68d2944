import re
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, blocks_of, commands_in

each_page = pytest.mark.parametrize("name", PAGES)


@each_page
def test_a_page_with_code_has_a_test(name):
    has_code = any(language == "python" or commands_in(text) for language, text, _ in blocks_of(name))
    assert not has_code or Path(__file__).with_name(f"test_{name.lower().replace('-', '_')}.py").exists()


@each_page
def test_links_lead_to_files_and_headings_that_exist(name):
    page = PAGES[name]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = PAGES["README"].read_text("utf-8")
    assert set(re.findall(r"\(docs/([\w-]+)\.md\)", readme)) >= set(PAGES) - {"README", "CHANGELOG"}
