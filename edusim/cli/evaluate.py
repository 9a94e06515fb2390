"""The `edusim evaluate` command, which evaluates a paraphrase model on labelled pairs."""

import click

from edusim.cli import options
from edusim.cli.console import print_fields, print_json
from edusim.corpora.resolver import format_dataset_name
from edusim.io.output import get_figure_format
from edusim.io.pairs import PairTable


@click.command()
@options.add_pair_table("DATA", default_split="test", labelled=True)
@options.model
@click.option("--baseline", metavar="MODEL", help="Compare accuracy with this model, using McNemar's test.")
@options.threshold
@click.option("--curves", metavar="FILE", help="Plot precision-recall and calibration curves (.png, .svg or .pdf).")
@options.as_json
def command(
    table: PairTable, model: str, baseline: str | None, threshold: float, curves: str | None, as_json: bool
) -> None:
    """Evaluate a model on DATA: a file, a directory of splits or a corpus such as pan."""
    import numpy as np

    from edusim.paraphrase.evaluate import evaluate
    from edusim.paraphrase.model import load
    from edusim.reports.plots import plot_evaluation_curves

    if curves:
        get_figure_format(curves)
    loaded_model, dataset_name = load(model), format_dataset_name(table.name, table.split)
    result = evaluate(table.pairs, table.labels or [], loaded_model, baseline, threshold)
    if curves:
        title = f"{model} on {dataset_name}"
        plot_evaluation_curves(result.probabilities, np.array(table.labels), threshold, title, curves)
    if as_json:
        report = {"model": model, "question": loaded_model.question, "data": table.name, "split": table.split}
        baseline_report = result.baseline and {"model": baseline, **result.baseline.to_dict()}
        selection = {"threshold": threshold, "passed_over": len(table.table.rows) - result.pairs}
        print_json({**report, **selection, **result.to_dict(), "baseline": baseline_report})
        return
    fields = {
        "model": model,
        "question": loaded_model.question,
        "data": dataset_name,
        "pairs": f"{result.pairs:,}, of which the model was trained on {result.trained_on:,}",
        "accuracy": "{:.1%} (95% interval {:.1%} to {:.1%})".format(result.accuracy, *result.interval),
        "precision": f"{result.precision:.1%}",
        "recall": f"{result.recall:.1%}",
        "F1": f"{result.f1:.1%}",
        "calibration": f"expected error {result.calibration_error:.3f}",
    }
    if test := result.baseline:
        fields["baseline"] = f"{baseline}, accuracy {test.accuracy:.1%}"
        fields["paired test"] = (
            f"only the model is right on {test.only_model_right:,}, only the baseline on "
            f"{test.only_baseline_right:,}; p = {test.p_value:.3g} (McNemar, exact)"
        )
    print_fields(fields)
