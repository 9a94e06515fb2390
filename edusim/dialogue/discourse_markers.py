"""Detection of the paper's three kinds of discourse marker. The word lists are edusim's: the paper has none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from edusim.dialogue.corpus import tokenize_utterance
from edusim.errors import InputError
from edusim.text.tokenizer import is_punctuation
from edusim.validation import to_text_list

type MarkerFlags = tuple[bool, bool, bool]
"""Whether an utterance has a marker of each kind."""

DEIXIS = frozenset("here there then now later this that".split())
ANAPHORA = frozenset("he him his himself she her hers herself it its itself they them their theirs themselves".split())
CONSEQUENCE = (
    "so", "therefore", "thus", "hence", "consequently", "accordingly", "as a result", "in that case",
    "otherwise", "however", "nevertheless", "besides", "moreover", "furthermore", "anyway", "after all",
)  # fmt: skip
_CONSEQUENCE_PREFIXES = tuple(f"{cue} " for cue in CONSEQUENCE)


@dataclass(frozen=True, slots=True)
class Markers:
    """The rates of discourse markers in a set of utterances.

    Attributes:
        utterances: The number of utterances.
        deixis: The fraction with a word that refers to a location or a time, such as "here".
        anaphora: The fraction with a third-person pronoun.
        logical_consequence: The fraction that starts with a cue such as "so" or "therefore".

    Example:
        >>> markers(["It rained.", "No."]).anaphora
        0.5
    """

    utterances: int
    deixis: float
    anaphora: float
    logical_consequence: float

    @classmethod
    def from_flags(cls, flags: Sequence[MarkerFlags]) -> Markers:
        """Return the rates for `flags`, which has one entry per utterance."""
        return cls(len(flags), *(sum(column) / len(flags) for column in zip(*flags, strict=True)))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        rates = {"deixis": self.deixis, "anaphora": self.anaphora, "logical_consequence": self.logical_consequence}
        return {"utterances": self.utterances, **rates}


def markers(utterances: Iterable[str]) -> Markers:
    """Compute the rates of deixis, anaphora and logical consequence in `utterances`.

    Args:
        utterances: The texts to analyze. Blank ones are skipped.

    Returns:
        The number of utterances, and the fraction that has each kind of marker.

    Raises:
        InputError: If `utterances` is not a list of strings, or has no non-blank string.

    Example:
        >>> markers(["So it's here.", "No."])
        Markers(utterances=2, deixis=0.5, anaphora=0.5, logical_consequence=0.5)
    """
    texts = [text for text in to_text_list("utterances", utterances) if text.strip()]
    if not texts:
        raise InputError("utterances is empty or contains only blank strings. Pass at least one utterance.")
    return Markers.from_flags(list(map(detect_markers, texts)))


def detect_markers(text: str) -> MarkerFlags:
    """Return which kinds of marker `text` has. A hyphenated word, such as "so-so", is one token and not a cue."""
    words = [word for word in tokenize_utterance(re.sub(r"(?<=\w)-(?=\w)", "", text)) if not is_punctuation(word)]
    starts_with_cue = f"{' '.join(words)} ".startswith(_CONSEQUENCE_PREFIXES)
    return not DEIXIS.isdisjoint(words), not ANAPHORA.isdisjoint(words), starts_with_cue
