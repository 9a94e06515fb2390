import random

import pytest

from edusim import dialogue

# Training must converge for any seed, because the trajectory differs between float32 and bfloat16 processors.
# With size and batch 32, some seeds still confuse two colors at the last step.
TOY_SETTINGS = {"size": 64, "rate": 0.02, "batch": 64, "epochs": 16}


def create_echo_dialogues(count, seed=0):
    """Return `count` dialogues whose last turn repeats a color from three turns earlier."""
    rng = random.Random(seed)
    colors = "red green blue pink grey black white brown".split()
    return [
        [f"I like {color}.", rng.choice(["Really?", "Why?"]), rng.choice(["Yes.", "Just so."]), f"So it's {color}."]
        for color in rng.choices(colors, k=count)
    ]


def train_toy_model(**settings):
    """Train on `create_echo_dialogues`. There are only 32 distinct ones, so none is held out for validation."""
    return dialogue.train(
        create_echo_dialogues(400), validation=create_echo_dialogues(50, 1), **TOY_SETTINGS | settings
    )


@pytest.fixture(scope="session")
def trained_directory(tmp_path_factory):
    """The directory of a model trained on `create_echo_dialogues`."""
    path = tmp_path_factory.mktemp("dialogue") / "model"
    train_toy_model(output=path)
    return path


@pytest.fixture(scope="session")
def model(trained_directory):
    return dialogue.load(trained_directory)
