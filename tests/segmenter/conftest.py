import itertools

import pytest

from edusim.segmenter.train import train_segmenter
from edusim.syntax.encoder import load_bundled_encoder
from edusim.text.document import AnnotatedDocument


@pytest.fixture(scope="session")
def custom_corpus():
    """Return a corpus with an EDU boundary before "in" and none before "because", the opposite of GUM."""
    words = itertools.product(
        ["Anna", "The cook", "My aunt", "A boy"], ["waited", "sang", "slept"], ["hall", "garden", "car"]
    )
    return [
        AnnotatedDocument.from_edus([f"{subject} {verb}", f"in the {location} because it rained."], "")
        for subject, verb, location in words
    ]


@pytest.fixture(scope="session")
def custom_training(custom_corpus):
    return train_segmenter(custom_corpus, load_bundled_encoder())
