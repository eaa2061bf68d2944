from pathlib import Path

from tests.docs.pages import follow


def test_figures():
    page = follow("figures")
    assert [line.get_ydata()[-1] for line in page.ax.lines] == [
        row["mean"] for row in page.rows if row["layer"] == 29
    ]
    assert Path("entropy.pdf").read_bytes().startswith(b"%PDF")
