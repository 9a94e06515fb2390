"""Result types and array aliases. Offsets are code point indices into the caller's string."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The aliases are evaluated lazily, so importing this module does not load NumPy.
    import numpy as np
    from numpy.typing import NDArray

type AnyArray = NDArray[Any]
type BoolArray = NDArray[np.bool_]
type IntArray = NDArray[np.int64]
type Int32Array = NDArray[np.int32]
type UInt64Array = NDArray[np.uint64]
type FloatArray = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type PassageRanges = tuple[range, range]
"""The character ranges of a passage in the suspicious document and in the source document."""


@dataclass(frozen=True, slots=True)
class Span:
    """A substring of a source text, such that `text == source[start:end]`.

    Attributes:
        text: The substring.
        start: The offset of its first code point.
        end: The offset after its last code point.

    Example:
        >>> Span("left", 4, 8).overlaps(Span("She left", 0, 8))
        True
    """

    text: str
    start: int
    end: int

    def overlaps(self, other: Span) -> bool:
        """Return whether this span and `other` share at least one offset."""
        return self.start < other.end and other.start < self.end

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"text": self.text, "start": self.start, "end": self.end}


@dataclass(frozen=True, slots=True)
class EDU(Span):
    """An elementary discourse unit: a clause-like `Span`.

    Attributes:
        sentence: The zero-based index of the sentence in which the EDU starts.

    Example:
        >>> import edusim
        >>> edusim.segment("It rained. We left.")[1]
        EDU(text='We left.', start=11, end=19, sentence=1)
    """

    sentence: int

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return super().to_dict() | {"sentence": self.sentence}


@dataclass(frozen=True, slots=True)
class Candidate:
    """One segmentation of a sentence, as returned by `best_segmentations`.

    Attributes:
        edus: The EDUs, in order.
        score: An unnormalized score. The difference between two scores approximates their log odds.

    Example:
        >>> import edusim
        >>> [edu.text for edu in edusim.best_segmentations("She left because it rained.")[0].edus]
        ['She left', 'because it rained.']
    """

    edus: list[EDU]
    score: float


@dataclass(frozen=True, slots=True)
class Link:
    """A pair of aligned EDUs in `Comparison.alignment`.

    Attributes:
        a: The EDU of the first text, or None if `b` is unmatched.
        b: The EDU of the second text, or None if `a` is unmatched.
        score: The METEOR similarity of the EDUs, from 0 to 1.

    Example:
        >>> import edusim
        >>> [link] = edusim.compare("She left.", "She went away.").alignment
        >>> link.a.text, link.b.text
        ('She left.', 'She went away.')
    """

    a: EDU | None
    b: EDU | None
    score: float

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"a": self.a and self.a.to_dict(), "b": self.b and self.b.to_dict(), "score": self.score}


@dataclass(frozen=True, slots=True)
class Difference:
    """A difference between two texts in `Comparison.differences`.

    Attributes:
        kind: The category of the difference, such as "number" or "literal".
        a: The span in the first text, or None for an insertion.
        b: The span in the second text, or None for a deletion.

    Example:
        >>> import edusim
        >>> [difference] = edusim.compare("It costs $5.", "It costs $6.").differences
        >>> difference.kind, difference.a.text, difference.b.text
        ('number', '$5', '$6')
    """

    kind: str
    a: Span | None
    b: Span | None

    def overlaps(self, other: Difference) -> bool:
        """Return whether this difference and `other` overlap in either text."""
        return any(x and y and x.overlaps(y) for x, y in ((self.a, other.a), (self.b, other.b)))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"kind": self.kind, "a": self.a and self.a.to_dict(), "b": self.b and self.b.to_dict()}


@dataclass(frozen=True, slots=True)
class Passage:
    """A passage that two documents share, as returned by `align`.

    Attributes:
        a: The span in the first document.
        b: The span in the second document.
        probability: The probability that the passage is reused text.
        kind: "copied" or "reworded".
        is_quoted_a: Whether `a` is marked as a quotation.
        is_quoted_b: Whether `b` is marked as a quotation.

    Example:
        >>> passage = Passage(Span("We left.", 0, 8), Span("We left.", 11, 19), 1.0, "copied", False, True)
        >>> passage.swap_sides().a.start
        11
    """

    a: Span
    b: Span
    probability: float
    kind: str
    is_quoted_a: bool
    is_quoted_b: bool

    def swap_sides(self) -> Passage:
        """Return the passage with the two documents exchanged."""
        return Passage(self.b, self.a, self.probability, self.kind, self.is_quoted_b, self.is_quoted_a)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        match = {"a": self.a.to_dict(), "b": self.b.to_dict(), "probability": self.probability, "kind": self.kind}
        return match | {"is_quoted_a": self.is_quoted_a, "is_quoted_b": self.is_quoted_b}


@dataclass(frozen=True, slots=True)
class Match:
    """A pair of texts with the same meaning, as returned by `mine`.

    Attributes:
        a: The index of the first text.
        b: The index of the second text, in `against` if that was passed.
        probability: The probability that the texts are paraphrases.

    Example:
        >>> import edusim
        >>> edusim.mine(["She left.", "It rained.", "She left."])
        [Match(a=0, b=2, probability=1.0)]
    """

    a: int
    b: int
    probability: float


def make_span(source: str, start: int, end: int) -> Span:
    """Return the `Span` of `source[start:end]`."""
    return Span(source[start:end], start, end)
