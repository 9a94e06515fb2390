"""Tell whether two English texts say the same thing, and which clauses agree or differ."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edusim import dialogue as dialogue
    from edusim import metrics as metrics
    from edusim.duplicates.mine import mine as mine
    from edusim.errors import InputError as InputError
    from edusim.errors import ModelError as ModelError
    from edusim.features.similarity import similarity as similarity
    from edusim.features.similarity import similarity_matrix as similarity_matrix
    from edusim.paraphrase.estimators import PairFeatures as PairFeatures
    from edusim.paraphrase.estimators import ParaphraseClassifier as ParaphraseClassifier
    from edusim.paraphrase.evaluate import Evaluation as Evaluation
    from edusim.paraphrase.evaluate import PairedTest as PairedTest
    from edusim.paraphrase.evaluate import evaluate as evaluate
    from edusim.paraphrase.explain import Comparison as Comparison
    from edusim.paraphrase.model import Model as Model
    from edusim.paraphrase.model import compare as compare
    from edusim.paraphrase.model import load as load
    from edusim.passages.align import align as align
    from edusim.passages.collection import CollectionAlignment as CollectionAlignment
    from edusim.passages.collection import DocumentPairAlignment as DocumentPairAlignment
    from edusim.passages.collection import DocumentSummary as DocumentSummary
    from edusim.passages.collection import MatchedRange as MatchedRange
    from edusim.passages.collection import align_all as align_all
    from edusim.revisions.diff import diff as diff
    from edusim.revisions.edits import Diff as Diff
    from edusim.revisions.edits import Edit as Edit
    from edusim.revisions.edits import Location as Location
    from edusim.revisions.word_diff import WordChange as WordChange
    from edusim.segmenter.model import Segmentation as Segmentation
    from edusim.segmenter.model import Segmenter as Segmenter
    from edusim.segmenter.model import load_segmenter as load_segmenter
    from edusim.segmenter.segment import EDUList as EDUList
    from edusim.segmenter.segment import best_segmentations as best_segmentations
    from edusim.segmenter.segment import segment as segment
    from edusim.threads import set_threads as set_threads
    from edusim.types import EDU as EDU
    from edusim.types import Candidate as Candidate
    from edusim.types import Difference as Difference
    from edusim.types import Link as Link
    from edusim.types import Match as Match
    from edusim.types import Passage as Passage
    from edusim.types import Span as Span


# Each is imported on first use: numba, ONNX Runtime and scikit-learn take several seconds to import.
_EXPORTS = {
    "duplicates.mine": ["mine"],
    "errors": ["InputError", "ModelError"],
    "features.similarity": ["similarity", "similarity_matrix"],
    "paraphrase.estimators": ["PairFeatures", "ParaphraseClassifier"],
    "paraphrase.evaluate": ["Evaluation", "PairedTest", "evaluate"],
    "paraphrase.explain": ["Comparison"],
    "paraphrase.model": ["Model", "compare", "load"],
    "passages.align": ["align"],
    "revisions.diff": ["diff"],
    "revisions.edits": ["Diff", "Edit", "Location"],
    "revisions.word_diff": ["WordChange"],
    "passages.collection": [
        "CollectionAlignment",
        "DocumentPairAlignment",
        "DocumentSummary",
        "MatchedRange",
        "align_all",
    ],
    "segmenter.model": ["Segmentation", "Segmenter", "load_segmenter"],
    "segmenter.segment": ["EDUList", "best_segmentations", "segment"],
    "threads": ["set_threads"],
    "types": ["Candidate", "Difference", "EDU", "Link", "Match", "Passage", "Span"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = [*_HOMES, "dialogue", "metrics"]


def __getattr__(name: str) -> Any:
    if name in ("dialogue", "metrics"):
        return importlib.import_module(f"edusim.{name}")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("edusim")
    if name not in _HOMES:
        raise AttributeError(f"module 'edusim' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"edusim.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
