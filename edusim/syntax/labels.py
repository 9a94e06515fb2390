"""Penn Treebank tags and phrase labels as integer ids, and Collins's head rules."""

import numpy as np

from edusim.types import BoolArray, Int32Array

# Saved models store indices into LABELS, so neither table may change within a format version.
POS_TAGS = tuple(
    """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
    VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB $ `` '' -LRB- -RRB- , . : HYPH GW""".split()
)
PHRASES = tuple(
    """ROOT ADJP ADVP CONJP FRAG INTJ LST NAC NP NX PP PRN PRT QP RRC S SBAR SBARQ SINV SQ UCP VP
    WHADJP WHADVP WHNP WHPP X""".split()
)
LABELS = POS_TAGS + PHRASES
LABEL_IDS = {label: index for index, label in enumerate(LABELS)}
ROOT_ID = LABEL_IDS["ROOT"]

# Child labels in descending priority. "<" selects the leftmost child of a label and ">" the rightmost, up to the
# next direction symbol; "|" joins labels of equal rank. The last direction also applies to unlisted labels.
_NOUN_RULE = "> NN|NNP|NNPS|NNS|NX|POS|JJR < NP > $|ADJP|PRN CD JJ|JJS|RB|QP"
_HEAD_RULES = {
    "ADJP": "< NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB",
    "ADVP": "> RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN",
    "CONJP": "> CC RB IN",
    "FRAG": ">",
    "LST": "> LS :",
    "NAC": "< NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW",
    "NP": _NOUN_RULE,
    "NX": _NOUN_RULE,
    "PP": "> IN TO VBG VBN RP FW",
    "PRT": "> RP",
    "QP": "< $ IN NNS NN JJ RB DT CD QP JJR JJS",
    "RRC": "> VP NP ADVP ADJP PP",
    "S": "< TO IN VP S SBAR ADJP UCP NP",
    "SBAR": "< WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "< SQ S SINV SBARQ FRAG",
    "SINV": "< VBZ VBD VBP VB MD VP S SINV ADJP NP",
    "SQ": "< VBZ VBD VBP VB MD VP SQ",
    "UCP": ">",
    "VP": "< TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP",
    "WHADJP": "< CC WRB JJ ADJP",
    "WHADVP": "> CC WRB",
    "WHNP": "< WDT WP WP$ WHADJP WHPP WHNP",
    "WHPP": "> IN TO FW",
}
_PUNCTUATION_IDS = [LABEL_IDS[tag] for tag in ("``", "''", "-LRB-", "-RRB-", ",", ".", ":", "HYPH")]


def get_phrase_id(label: str) -> int:
    """Return the id of a treebank `label` such as `NP-SBJ`. An unknown category has the id of `X`."""
    category = label.split("-")[0]
    return LABEL_IDS[category if category in PHRASES else "X"]


def _build_head_tables() -> tuple[Int32Array, BoolArray]:
    default_rank = len(LABELS)
    ranks = np.full((len(LABELS), len(LABELS)), default_rank, np.int32)
    ranks[:, _PUNCTUATION_IDS] = default_rank + 1
    prefers_rightmost = np.zeros(ranks.shape, np.bool_)
    for phrase, rule in _HEAD_RULES.items():
        parent = LABEL_IDS[phrase]
        for rank, item in enumerate(rule.split()):
            if item in "<>":
                prefers_rightmost[parent, ranks[parent] >= default_rank] = item == ">"
            else:
                ranks[parent, [LABEL_IDS[label] for label in item.split("|")]] = rank
    return ranks, prefers_rightmost


# Both are indexed [parent label, child label]. The child of the lowest rank is the head; the second breaks ties.
HEAD_RANKS, PREFERS_RIGHTMOST_HEAD = _build_head_tables()
