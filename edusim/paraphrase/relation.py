"""The logical relation of two texts, which tells an omission, an addition and a contradiction apart."""

from typing import Literal

from edusim.features.extractor import FeatureExtractor
from edusim.paraphrase.decision import GroupPrediction, PairPrediction
from edusim.types import Difference

type Relation = Literal["equivalent", "a_entails_b", "b_entails_a", "contradiction", "neutral"]

_MIRRORED: dict[Relation, Relation] = {"a_entails_b": "b_entails_a", "b_entails_a": "a_entails_b"}
# These kinds of difference imply nothing about which text is true.
_NEUTRAL_KINDS = ("language", "unreadable", "question")


def infer_relation(prediction: PairPrediction, extractor: FeatureExtractor, threshold: float) -> Relation:
    """Return "equivalent" for an accepted pair, and otherwise combine the relations of all that rejects it."""
    if prediction.probability > threshold:
        return "equivalent"
    if any(mismatch.kind in _NEUTRAL_KINDS for mismatch in prediction.mismatches):
        return "neutral"
    groups = prediction.list_rejected_groups(threshold)
    relations = {_infer_group_relation(group, extractor) for group in groups}
    return _combine_relations(relations | set(map(_infer_mismatch_relation, prediction.mismatches)))


def _combine_relations(relations: set[Relation]) -> Relation:
    """One contradiction suffices; an entailment must hold in every part."""
    if "contradiction" in relations:
        return "contradiction"
    return relations.pop() if len(relations) == 1 else "neutral"


def _infer_mismatch_relation(mismatch: Difference) -> Relation:
    if mismatch.kind in _NEUTRAL_KINDS:
        return "neutral"
    return "contradiction" if mismatch.a and mismatch.b else "a_entails_b" if mismatch.a else "b_entails_a"


def _infer_group_relation(prediction: GroupPrediction, extractor: FeatureExtractor) -> Relation:
    a, b, is_moved = prediction.group
    if not (a and b):
        return "a_entails_b" if a else "b_entails_a"
    if is_moved or not extractor.features.cross_encoder or not extractor.fits_window(prediction.texts):
        return "neutral"
    encoded = extractor.encode_pair(prediction.texts)
    contradiction, forward, backward = encoded.compute_logits()[2:5]
    relation: Relation
    if any(mismatch.a and mismatch.b for mismatch in encoded.mismatches):
        relation = _combine_relations(set(map(_infer_mismatch_relation, encoded.mismatches)))
    elif contradiction > max(0, forward, backward):
        relation = "contradiction"
    else:
        relation = "neutral" if max(forward, backward) <= 0 else "a_entails_b" if forward > backward else "b_entails_a"
    return _MIRRORED.get(relation, relation) if encoded.is_swapped else relation
