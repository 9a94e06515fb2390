"""Loading of the saved fixture models, and the outputs that are compared for each kind of model."""

from pathlib import Path

import numpy as np

import edusim
from edusim.features.extractor import compute_features

FIXTURE_DIRECTORY = Path(__file__).parent
NAMES = ("segmenter", "paper", "strict", "vote", "seq2seq", "nseq2seq")

TEXT = (
    "The cook left because it rained. Dr. Lee’s dogs don't run home, and they slept when the café "
    "closed (at 9:30)! He gave up a well-known “job” worth $1,200.50."
)
PAIRS = [
    ("He gave up because the big shop closed.", "He quit, as the large store shut."),
    ("The dogs ran when the cook left.", "When the cook leaves, a dog runs."),
    ("Her car costs forty euros, and it isn't new.", "Her automobile costs €400 and it is not new."),
    (TEXT, "The cook left when it rained. He quit a well-known job worth $1,200.50."),
]
CONTEXT = ["I like pink.", "Why?", "Just so."]


def load_model(name, directory=None):
    directory = directory or FIXTURE_DIRECTORY / "format-1" / name
    if name.endswith("seq2seq"):
        return edusim.dialogue.load(directory)
    return edusim.load_segmenter(directory) if name == "segmenter" else edusim.load(directory)


def compute_outputs(model):
    """Return the outputs of `model` on fixed inputs, as flat lists of numbers or strings."""
    if isinstance(model, edusim.Segmenter):
        candidates = edusim.best_segmentations("He slept when the café closed, and she left.", 4, model)
        return {
            "edus": [edu.text for edu in edusim.segment(TEXT, model)],
            "candidates": ["|".join(edu.text for edu in candidate.edus) for candidate in candidates],
            "scores": _round_values([candidate.score for candidate in candidates]),
        }
    if isinstance(model, edusim.Model):
        # Include the features, because the SVM clips them and could mask a change.
        columns = zip(model.features.names, compute_features(model.features, PAIRS).T, strict=True)
        return {
            "probabilities": _round_values(model.predict_proba(PAIRS)[:, 1]),
            **{name: _round_values(column) for name, column in columns},
        }
    return {
        "replies": [model.reply(CONTEXT), model.reply(CONTEXT, beam=3)],
        "perplexity": _round_values(np.log([model.evaluate([[*CONTEXT, "- So it’s PINK, no?"]]).perplexity])),
        "attention": _round_values(model.attention(CONTEXT, "So it's pink.").weights),
    }


def _round_values(values):
    return np.ravel(values).astype(float).round(6).tolist()
