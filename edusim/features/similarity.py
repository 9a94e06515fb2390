"""`similarity` and `similarity_matrix`: the symmetric similarity of texts under one or more metrics."""

from collections.abc import Iterable
from typing import Any

from edusim.errors import InputError
from edusim.features.edu_similarity import CustomMetric
from edusim.features.matrix import compute_similarity_matrices
from edusim.features.scorer import SimilarityScorer
from edusim.text.pairs import WHOLE_TEXT_LIMIT, Text, TextInput, validate_pair, validate_pairs, validate_text
from edusim.types import FloatArray, Span
from edusim.validation import is_data_frame, to_list, validate_same_length

MAX_MATRIX_VALUES = 100_000_000  # 800 MB of float64.


def similarity(
    a: TextInput | Iterable[Any],
    b: TextInput | Iterable[TextInput] | None = None,
    metric: str | CustomMetric | Iterable[str | CustomMetric] = "meteor",
    level: str = "edu",
) -> float | FloatArray | dict[str, float | FloatArray]:
    """Compute the symmetric similarity of two texts, of one text and each text of a list, or of pairs of texts.

    Args:
        a: A text, the result of `segment`, or a list of those. An item of a list may also be a list of EDU strings.
            If `b` is omitted, the pairs: a list, or a pandas, Polars or Arrow table with two text columns.
        b: The same for the other side. Two lists are compared item by item.
        metric: A metric's name in any letter case, a function of a hypothesis and a reference that is higher for
            similar texts, or a list of those.
        level: "edu" matches each EDU with its most similar counterpart; "sentence" compares the whole texts.

    Returns:
        A similarity from 0 to 1 for two texts, and otherwise an array of them. If `metric` is a list, a dict from
        each metric's name to that result.

    Raises:
        InputError: A text is empty or too long, the lists differ in length, or `metric` or `level` is unknown.

    Example:
        >>> similarity("She left because it rained.", "She left because it rained.")
        1.0
        >>> similarity("she left early", ["she left early", "he stayed late"], metric=["ter", "bleu"])
        {'ter': array([1., 0.]), 'bleu': array([1., 0.])}
    """
    scorer, results = _create_scorer(metric, level), list[float | FloatArray]()
    if _is_single_text(a) and _is_single_text(b):
        results += scorer.score_pairs([validate_pair(a, b)])[:, 0].tolist()
    elif b is None:
        results += list(scorer.score_pairs(validate_pairs(a)))
    elif _is_single_text(a) or _is_single_text(b):
        texts_a, texts_b = (
            [validate_text(name, value, WHOLE_TEXT_LIMIT)] if _is_single_text(value) else _validate_texts(name, value)
            for name, value in (("a", a), ("b", b))
        )
        results += [matrix.ravel() for matrix in compute_similarity_matrices(scorer, texts_a, texts_b)]
    else:
        texts_a, texts_b = to_list("a", a), to_list("b", b)
        validate_same_length(a=texts_a, b=texts_b)
        results += list(scorer.score_pairs(validate_pairs(zip(texts_a, texts_b, strict=True))))
    return results[0] if _is_single_metric(metric) else dict(zip(scorer.names, results, strict=True))


def similarity_matrix(
    a: Iterable[TextInput],
    b: Iterable[TextInput] | None = None,
    metric: str | CustomMetric | Iterable[str | CustomMetric] = "meteor",
    level: str = "edu",
) -> FloatArray | dict[str, FloatArray]:
    """Compute the similarity of every text of `a` with every text of `b`. Each distinct text is analyzed once.

    Args:
        a: The texts of the rows: a list or column of strings, results of `segment` or lists of EDU strings.
        b: The texts of the columns. Defaults to `a`, which gives a symmetric matrix.
        metric: A metric's name, a function or a list of those, as for `similarity`.
        level: "edu" or "sentence", as for `similarity`.

    Returns:
        An array whose cell `[i, j]` is the similarity of `a[i]` and `b[j]`. If `metric` is a list, a dict from each
        metric's name to such an array.

    Raises:
        InputError: A text is empty or too long, `metric` or `level` is unknown, or the result would have more than
            100,000,000 values.

    Example:
        >>> similarity_matrix(["she left very early", "she left very late"], metric="ter")
        array([[1.  , 0.75],
               [0.75, 1.  ]])
    """
    scorer, items_a = _create_scorer(metric, level), to_list("a", a)
    items_b = items_a if b is None else to_list("b", b)
    if (value_count := len(items_a) * len(items_b) * len(scorer.names)) > MAX_MATRIX_VALUES:
        shape = f"{len(items_a):,} x {len(items_b):,} texts" + f" x {len(scorer.names)} metrics" * (
            len(scorer.names) > 1
        )
        raise InputError(
            f"The result would have {value_count:,} values ({shape}); the limit is {MAX_MATRIX_VALUES:,}. "
            "Pass a in slices with all texts as b, or find the matching pairs with edusim.mine."
        )
    texts_a = _validate_texts("a", items_a)
    matrices = compute_similarity_matrices(scorer, texts_a, texts_a if b is None else _validate_texts("b", items_b))
    return matrices[0] if _is_single_metric(metric) else dict(zip(scorer.names, matrices, strict=True))


def _create_scorer(metric: Any, level: str) -> SimilarityScorer:
    return SimilarityScorer([metric] if _is_single_metric(metric) else to_list("metric", metric), level)


def _is_single_metric(metric: Any) -> bool:
    return isinstance(metric, str) or callable(metric) or not isinstance(metric, Iterable)


def _is_single_text(value: Any) -> bool:
    is_segmented = isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], Span)
    return is_segmented or isinstance(value, str | bytes) or not (isinstance(value, Iterable) or is_data_frame(value))


def _validate_texts(name: str, values: Any) -> list[Text]:
    items = enumerate(to_list(name, values))
    return [validate_text(f"{name}[{index}]", item, WHOLE_TEXT_LIMIT) for index, item in items]
