from tests.docs.pages import follow


def test_values():
    page = follow("values")
    assert len(page.table) == len(page.unsure) > 0
    assert all(row["logprob"] < -2 for row in page.table)
    assert all(row["low"] >= 0 for row in page.by_verdict)
    assert len(page.settled) > 0
    assert 0 < len(page.large) < sum(page.store.array("token_count", row) for row in (0, 1))
    assert len(page.depths) == len(page.todo) > 0
