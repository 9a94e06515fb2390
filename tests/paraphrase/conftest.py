from pathlib import Path

import pytest

from edusim.io.pairs import read_pairs


@pytest.fixture(scope="session")
def labeled_sample():
    table = read_pairs(Path(__file__).parents[2] / "data" / "pairs.tsv", labelled=True)
    return table.pairs, table.labels
