"""The builder of each bundled model, for `edusim rebuild`."""

import functools
from collections.abc import Callable
from pathlib import Path

from edusim.corpora.gum import read_gum
from edusim.corpora.pairs import load_pairs
from edusim.corpora.registry import get_corpus_directory
from edusim.corpora.segmented import load_segmented_corpus
from edusim.paraphrase.estimators import ParaphraseClassifier
from edusim.segmenter.train import PENALTY_GRID, train_segmenter
from edusim.storage.files import get_cache_directory
from edusim.storage.model_directory import write_model_directory
from edusim.syntax.encoder import load_bundled_encoder
from edusim.training.wordnet import build_lexicon, get_wordnet_directory


def _build_wordnet(directory: Path) -> None:
    write_model_directory(directory, "lexicon", build_lexicon(get_wordnet_directory()).to_artifacts())


def _build_embeddings(directory: Path) -> None:
    from edusim.training.embeddings import distil_embeddings  # Only the encoders and embeddings need torch.

    write_model_directory(directory, "embeddings", distil_embeddings())


def _build_parser(directory: Path) -> None:
    from edusim.training.parser.train import distil_encoder

    encoder = distil_encoder(read_gum(get_corpus_directory("gum"), "train"), get_cache_directory() / "training")
    write_model_directory(directory, "parser", encoder.artifacts)


def _build_segmenter(directory: Path) -> None:
    """Train on GUM's dev split, which neither the parser nor its teacher was trained on."""
    documents = load_segmented_corpus("gum", split="dev").documents
    # The strongest penalties are best over all five folds, and fewer word features suit unseen genres.
    train_segmenter(documents, load_bundled_encoder(), penalty_grid=PENALTY_GRID[:1]).segmenter.save(directory)


def _build_pan_model(features: str, directory: Path) -> None:
    table = load_pairs("pan", split="train", default_split="train", labelled=True)
    estimator = ParaphraseClassifier(features, "vote", question="Was one text rewritten from the other?")
    estimator.fit(table.pairs, table.labels or []).save(directory)


def _build_cross_encoder(directory: Path) -> None:
    from edusim.training.cross_encoder.build import distil_cross_encoder

    encoder = distil_cross_encoder(get_cache_directory() / "training")
    write_model_directory(directory, "pair encoder", encoder.artifacts)


def _build_meaning_model(directory: Path) -> None:
    from edusim.training.cross_encoder.build import load_withheld_pairs

    estimator = ParaphraseClassifier(question="Can one text stand in for the other?", strict=True)
    estimator.fit(*load_withheld_pairs()).save(directory)


BUILDERS: dict[str, Callable[[Path], None]] = {
    "wordnet": _build_wordnet,
    "embeddings": _build_embeddings,
    "parser": _build_parser,
    "segmenter": _build_segmenter,
    "paper": functools.partial(_build_pan_model, "paper"),
    "pairs": _build_cross_encoder,
    "reuse": functools.partial(_build_pan_model, "full"),
    "meaning": _build_meaning_model,
}
