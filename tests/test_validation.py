import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import edusim
from edusim import InputError
from edusim.dialogue.datasets import load_dialogues
from edusim.text.pairs import validate_labels, validate_pairs

A, B = ["She left because it rained.", "He is in."], ["As it rained, she left.", "He is out."]
COLUMNS = {
    "tuple": tuple,
    "generator": iter,
    "array": lambda items: np.array(items, object),
    "column vector": lambda items: np.array(items, object)[:, None],
    "pandas": lambda items: pd.Series(items, index=[7, 3]),
    "pandas with NA": lambda items: pd.Series(items, dtype="string"),
    "categories": lambda items: pd.Series(items, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunks": lambda items: pa.chunked_array([items]),
    "pandas frame": lambda items: pd.DataFrame({"text": items}),
    "polars frame": lambda items: pl.DataFrame({"text": items}),
}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]
CALLS = {
    "segment": edusim.segment,
    "similarity": lambda texts: edusim.similarity(texts, B, level="sentence").tolist(),
    "score": lambda texts: edusim.metrics.score("bleu", texts, B).tolist(),
    "mine": lambda texts: edusim.mine(texts, against=A),
    "markers": edusim.dialogue.markers,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_column_types_match_lists_and_report_missing_rows(call):
    expected = call(A)
    for column in COLUMNS.values():
        assert call(column(A)) == expected
        with pytest.raises(InputError, match=r"\[1\] is missing"):
            call(column([A[0], None]))


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_validate_labels_accepts_all_column_types(column):
    assert validate_labels(column([True, False])).tolist() == [1, 0]


@pytest.mark.parametrize("frame", FRAMES)
def test_pair_frame_requires_two_columns_or_conventional_names(frame):
    for columns in ({"x": A, "y": B}, {"id": [1, 2], "Text B": B, "text_a": A}):
        assert validate_pairs(frame(columns)) == list(zip(A, B, strict=True))
    with pytest.raises(InputError, match=r"pairs\[1\]: the second text is missing"):
        validate_pairs(frame({"x": A, "y": [B[0], None]}))
    with pytest.raises(InputError, match="has the columns x, y, z"):
        validate_pairs(frame({"x": A, "y": B, "z": B}))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_segment_rejects_multi_column_frame(frame):
    with pytest.raises(InputError, match="Pass one of its columns"):
        edusim.segment(frame({"x": A, "y": B}))


@pytest.mark.parametrize("frame", FRAMES)
def test_load_dialogues_accepts_frames_and_columns(frame):
    turns = frame({"turn 1": [A[0], B[0]], "turn 2": [A[1], B[1]]})
    messages = frame({"conversation_id": [1, 1, 2, 2], "text": A + B})
    lists = frame({"dialog": [A, B]})
    for data in (turns, messages, lists, lists["dialog"]):
        assert list(load_dialogues(data)) == [A, B]
