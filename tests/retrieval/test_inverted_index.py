import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from edusim.retrieval.inverted_index import find_sparse_neighbors


@given(st.integers(0, 1000), st.integers(1, 4))
def test_neighbors_equal_brute_force_within_the_posting_budget(seed, count):
    queries, targets = (
        sparse.random_array((15, 12), density=0.2, format="csr", rng=seed + side) / 12 for side in (0, 1)
    )
    scores = (queries @ targets.T).toarray()
    expected = [
        (row, column) for row in range(15) for column in np.argsort(-scores[row])[:count] if scores[row, column]
    ]
    assert list(zip(*find_sparse_neighbors(queries, targets, count), strict=True)) == expected


def test_frequent_term_is_not_looked_up():
    targets = np.zeros((1000, 2))
    targets[:, 0], targets[7, 1] = 0.5, 0.1
    queries = sparse.csr_array([[0.5, 0.5], [1, 0]])
    assert find_sparse_neighbors(queries, sparse.csr_array(targets), 5).tolist() == [[0], [7]]
