"""The fitted constants of passage alignment."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class AlignmentSettings:
    """Values fitted on PAN 2013's tuning half, `data/answers.jsonl` and `data/class-answers.jsonl`.

    Lengths and gaps count words. Weights and margins are log odds.
    """

    min_copied_words: int = 12

    # The cross-encoder scores the sentence pairs that are in this similarity range and share enough stems.
    encoder_similarity_range: tuple[float, float] = (0.3, 0.6)
    min_encoder_overlap: float = 4
    logit_range: tuple[float, float] = (-3.0, 4.0)  # The cross-encoder is overconfident on stock phrases.

    # A seed's weight is linear in its clipped similarity, its clipped overlap and the reuse logit.
    similarity_coefficient: float = 9
    neutral_similarity: float = 0.34
    max_similarity: float = 0.8
    overlap_coefficient: float = 0.135
    neutral_overlap: float = 15
    max_overlap: float = 40
    logit_coefficient: float = 0.35
    min_copied_weight: float = 0.01

    # A cluster of seeds that are adjacent in both documents.
    max_cluster_gap: int = 15
    min_strong_words: int = 30
    min_strong_weight: float = 6.5

    # A summary: clusters that are adjacent in one document and scattered in the other.
    max_summary_gap: int = 40
    max_summary_source_gap: int = 700
    min_summary_words: int = 20
    skipped_word_cost: float = 0.08
    # The weight that it needs is the maximum of these (intercept, slope) lines over the log of the relative size.
    summary_threshold_lines: tuple[tuple[float, float], ...] = ((3.5, 0.6), (9, -2.5))
    base_sentence_pairs: int = 200

    # Boundary refinement. The gains are those of a word in a shared trigram, of a word in a shared bigram or a
    # shared content word, of an unmatched content word, and of any other word.
    max_boundary_shift: int = 40
    copied_gains: tuple[float, ...] = (1, -2, -2, -2)
    reworded_gains: tuple[float, ...] = (1, 0.6, -0.6, -0.3)
    mid_sentence_cost: float = 3.0
    min_copied_fraction: float = 0.85

    # Candidate document pairs of a collection.
    neighbor_count: int = 12
    chance_similarity: float = 0.3  # What unrelated sentences on one topic reach.
    full_gain_overlap: float = 25
    min_nearest_document_score: float = 0.15
    min_document_score: float = 0.6

    # Inside a rewording, a sentence counts toward a share from this similarity.
    min_match_similarity: float = 0.25

    # Rarity between documents, measured against the other documents on their topic. Evidence counts unique stems.
    min_topic_similarity: float = 0.1
    max_background_documents: int = 20
    background_window_words: int = 250
    min_background_coverage: float = 0.45  # The fraction of a passage's shared stems that such a window must have.
    trigram_evidence: float = 0.15
    min_evidence: float = 9
    min_evidence_per_word: float = 0.05
    rare_fraction: float = 0.7  # A short passage also passes if the background leaves this much of its evidence.
    min_copy_evidence: float = 6.5  # In unique 5-grams, of which a copy of 12 words has 8.


DEFAULT_SETTINGS = AlignmentSettings()
