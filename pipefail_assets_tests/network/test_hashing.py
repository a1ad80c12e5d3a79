import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pipefail_assets.network.hashing import among, row_hashes

TEXTS = st.lists(st.sampled_from([None, "", "a", "A", "é", "1"]), max_size=8).map(
    lambda values: pd.Series(values, range(5, 5 + len(values)), "str")
)


@given(TEXTS, TEXTS)
def test_among_agrees_with_isin(texts, others):
    pd.testing.assert_series_equal(among(texts, others), texts.isin(others))


@given(TEXTS)
def test_rows_share_a_hash_only_if_they_are_alike(texts):
    rows = pd.DataFrame({"text": texts, "other": texts.shift(1), "number": texts.index % 2})
    assert row_hashes(rows).duplicated().equals(rows.duplicated())
