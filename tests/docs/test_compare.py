from tests.docs.pages import follow


def test_compare():
    page = follow("compare")
    passed = [row for row in page.by_layer if row["group"] == "pass"]
    assert passed[0]["mean"] < passed[-1]["mean"] == 1
    assert [row["group"] for row in page.wordy] == ["fail", "pass"]
    assert all(0 <= row["low"] <= row["mean"] <= row["high"] <= 1 for row in page.wordy)
    assert (page.gap[0]["test"], page.gap[0]["n_first"], page.gap[0]["n_second"]) == ("Welch's t", 10, 2)
