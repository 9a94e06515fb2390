"""The job of `edusim predict`: a probability and a verdict for each pair of a table."""

import math
from functools import partial

from edusim.io.pairs import PairReader, ResultColumns
from edusim.io.tables.table import JSON_LINES
from edusim.io.tables.writer import resolve_output_format
from edusim.jobs.table_job import TableJob
from edusim.paraphrase.model import MODEL_KIND, Model, load
from edusim.reports.comparison import format_difference
from edusim.storage.model_directory import MANIFEST_NAME, resolve_model_directory
from edusim.text.pairs import validate_pairs

_UNPAIRED_VALUES = {"is_paraphrase": 0, "difference": "a text is empty", "relation": "neutral", "differences": []}


def create_prediction_job(
    reader: PairReader, model_name: str, threshold: float, scheduler: str | None, *, explain: bool, output: str | None
) -> TableJob[Model]:
    """Return the job for `reader`. `explain` adds the relation and main difference, and in JSON Lines all of those."""
    model = load(model_name)
    list_all = explain and resolve_output_format(next(iter(reader)).table.format, output) == JSON_LINES
    manifest = (resolve_model_directory(model_name, MODEL_KIND)[0] / MANIFEST_NAME).read_text()
    predict = partial(_predict_columns, threshold=threshold, explain=explain, list_all=list_all)
    validate = partial(validate_pairs, limit=model.features.text_limit)
    return TableJob(reader, validate, model, predict, (manifest, predict.keywords), scheduler, _UNPAIRED_VALUES)


def _predict_columns(
    model: Model, pairs: list[tuple[str, str]], threshold: float, explain: bool, list_all: bool
) -> ResultColumns:
    explanations: dict[str, list[object]] = {}
    if explain:
        comparisons = model.compare_all(pairs, threshold)
        probabilities = [result.probability if result.is_supported_language else math.nan for result in comparisons]
        difference_lists = [comparison.differences for comparison in comparisons]
        explanations["difference"] = [format_difference(items[0]) if items else None for items in difference_lists]
        explanations["relation"] = [comparison.relation for comparison in comparisons]
        if list_all:
            explanations["differences"] = [[item.to_dict() for item in items] for items in difference_lists]
    else:
        probabilities = model.probabilities(pairs).tolist()
    return {
        "probability": [None if math.isnan(probability) else probability for probability in probabilities],
        "is_paraphrase": [int(probability > threshold) for probability in probabilities],
        **explanations,
    }
