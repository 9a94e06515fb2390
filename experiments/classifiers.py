"""Report the test scores of each classifier, trained on the train split: `classifiers.py pan|mrpc`."""

import sys
from collections.abc import Iterator

from pairs import build_column_weights, load_corpus, train_classifier
from tables import print_table

from edusim.metrics import METRICS
from edusim.paraphrase.evaluate import PairedTest
from edusim.paraphrase.train import BASE_METRICS, train_ensemble
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.types import IntArray


def iterate_predictions(name: str) -> Iterator[tuple[str, IntArray]]:
    data = load_corpus(name)
    yield "`svm`", data.predict(train_classifier(name, "svm"))
    yield "`vote`", data.predict(train_classifier(name, "vote"))
    yield "`confident`", data.predict(train_classifier(name, "vote"), "confident")
    single_metric_ensemble = data.fit(
        {metric: build_column_weights([metric]) for metric in BASE_METRICS} | {"all": build_column_weights()}, "vote"
    )
    yield "majority, each of the six on its own metric alone", data.predict(single_metric_ensemble)
    yield "most confident of those", data.predict(single_metric_ensemble, "confident")
    paper_weights = build_column_weights([name for name in METRICS if name not in ("chrf", "cmeteor")])
    yield "SVM on the paper's eight metrics", data.predict(data.fit({"": paper_weights}))
    unguarded, _ = train_ensemble(
        data.train[: len(data.train_labels)], data.train_labels, {"": build_column_weights()}, "svm"
    )
    yield "SVM without the guards against unrelated texts", data.predict(unguarded)


def main(name: str) -> None:
    data = load_corpus(name)
    labels, svm_predictions = data.test_labels, data.predict(train_classifier(name, "svm"))
    rows = (
        [
            title,
            f"{100 * data.compute_accuracy(predictions):.2f}",
            PrecisionRecall.from_masks(predictions, labels).f1,
            f"{PairedTest.from_predictions(predictions, svm_predictions, labels).p_value:.2g}",
        ]
        for title, predictions in iterate_predictions(name)
    )
    print_table(["classifier", "accuracy", "F1", "p against `svm`"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
