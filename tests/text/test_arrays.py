import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edusim.text.arrays import assign_ids, find_sorted

keys = st.integers(0, 2**64 - 1) | st.integers(0, 5)


@given(st.sets(keys, min_size=1), st.lists(keys))
def test_find_sorted_returns_offset_index_of_each_key(table, queries):
    table, queries = sorted(table), [*queries, *table]
    rows = find_sorted(np.array(table, np.uint64), np.array(queries, np.uint64), 7)
    assert rows.tolist() == [7 + table.index(key) if key in table else -1 for key in queries]


@given(st.lists(keys))
def test_assign_ids_follows_order_of_first_occurrence(values):
    distinct = list(dict.fromkeys(values))
    ids, first_indices = assign_ids(np.array(values, np.uint64).view(np.int64))
    assert ids.tolist() == list(map(distinct.index, values))
    assert first_indices.tolist() == list(map(values.index, distinct))
