"""The attention weights of a reply over its context turns, and their heat map."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from edusim.io.output import create_figure, escape_control_characters
from edusim.io.text import collapse_whitespace
from edusim.types import FloatArray

_MAX_WORD_LABELS = 80


@dataclass(frozen=True, slots=True, eq=False)
class Attention:
    """The attention weights of a reply over its context, as `Model.attention` returns them.

    Attributes:
        turns: The context turns, oldest first.
        words: The tokens of the reply, ending with EOS.
        weights: An array with a row for each word and a column for each turn. Each row sums to 1.

    Example:
        >>> import numpy as np
        >>> attention = Attention(["Hi.", "Tea?"], ["yes", "<eos>"], np.array([[0.1, 0.9], [0.5, 0.5]]))
        >>> attention.turns[attention.weights[0].argmax()]
        'Tea?'
    """

    turns: list[str]
    words: list[str]
    weights: FloatArray

    def plot(self, path: str | Path) -> None:
        """Save a heat map of the weights.

        Args:
            path: The output file, which must end in .png, .svg or .pdf.

        Raises:
            InputError: If `path` has another extension.
        """
        tick_indices = range(0, len(self.words), len(self.words) // _MAX_WORD_LABELS + 1)
        turns = (textwrap.wrap(collapse_whitespace(turn), 40, max_lines=2, placeholder="…") for turn in self.turns)
        with create_figure(path, (5 + 0.4 * len(tick_indices), 1.6 + 0.5 * len(self.turns))) as figure:
            axes = figure.subplots()
            image = axes.imshow(self.weights.T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
            words = [escape_control_characters(self.words[index][:20]) for index in tick_indices]
            axes.set_xticks(tick_indices, words, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
            turn_labels = [escape_control_characters("\n".join(lines)) for lines in turns]
            axes.set_yticks(range(len(self.turns)), turn_labels, parse_math=False)
            axes.set(xlabel="reply", ylabel="earlier turns")
            figure.colorbar(image, label="attention")
