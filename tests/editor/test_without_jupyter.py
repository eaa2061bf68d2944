import subprocess
import sys

from inif import InifDocument
from tests.widget.documents import cities

SESSION = """
import sys
from tests.editor.page import Page

page = Page(sys.argv[1])
page.search("Paris")
page.request("tag", target=page.ticked(), name="city")
page.tag("slip", (0, 1))
page.request("undo")
page.request("groups", value="logprob", tags=["city"], score=None, verdict=False, within=None,
             predicting=False)
page.request("save")
print(*{name.partition(".")[0] for name in sys.modules})
"""


def test_messages_alone_drive_the_editor_with_no_jupyter_package_imported(tmp_path):
    cities().save(path := tmp_path / "run.inif")
    modules = set(subprocess.check_output([sys.executable, "-c", SESSION, path], text=True).split())
    assert not modules & {
        "IPython",
        "ipykernel",
        "ipywidgets",
        "anywidget",
        "traitlets",
        "comm",
        "inif_widget",
    }
    expected = cities()
    expected.find("Paris").tag("city")
    assert InifDocument.load(path) == expected
