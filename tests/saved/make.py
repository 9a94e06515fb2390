"""Build the small fixture models and record their outputs: `python -m tests.saved.make NAME...`.

They represent models that users have saved, so an existing one must never be regenerated.
"""

import dataclasses
import itertools
import json
import string
import sys

import numpy as np
import onnx
import safetensors.numpy
from tokenizers import Tokenizer, models

from edusim import dialogue
from edusim.features.cross_encoder import CrossEncoder
from edusim.features.feature_set import ALL_METRICS, FeatureSet
from edusim.paraphrase.train import train_model
from edusim.segmenter.crfsuite import Penalties
from edusim.segmenter.train import train_segmenter
from edusim.storage.model_directory import FORMAT_VERSION
from edusim.syntax.encoder import SyntaxEncoder
from edusim.syntax.labels import LABEL_IDS, POS_TAGS
from edusim.syntax.subwords import UNKNOWN_ID
from edusim.text.document import AnnotatedDocument
from edusim.text.lexicon import Lexicon, combine_hashes, hash_strings
from tests.dialogue.conftest import create_echo_dialogues
from tests.saved.outputs import FIXTURE_DIRECTORY, compute_outputs

SIZE = 4
SUBWORDS = [
    *("[PAD]", "[CLS]", "[SEP]", "[UNK]", "▁", "ed", "ing"),
    *string.ascii_letters + string.digits + ".,'",
    *("▁" + word for word in "the it because when and left rain cook".split()),
]
TETRA = [(side, *map(LABEL_IDS.get, chain.split())) for side in (0, 1) for chain in ("", "NP", "VP S", "SBAR")]
TRAINING = [
    ("She left because it rained.", "As it rained, she went away.", 1),
    ("The cook bought a big car.", "The cook bought a big car!", 1),
    ("He gave up when the shop closed.", "When the store shut, he quit.", 1),
    ("The dogs ran home and slept.", "The dog runs to its house and sleeps there all day.", 1),
    ("It costs 40 euros.", "It costs 400 euros.", 0),
    ("The fox chased the hen.", "The hen chased the fox when it rained.", 0),
    ("Anna sang in the hall because the cook left.", "No.", 0),
    ("A large automobile waited.", "My aunt slept in the big garden, and the boy sang.", 0),
]

# These graphs use float32, because int8 rounding differs between processors.
PARSER_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
parser (int64[1, N, 4] pieces) => (
    float[1, M, ?] tags, float[1, M, ?] words, float[1, M, ?] gaps,
    float[1, M, 1] boundaries, float[1, M, 1] sentences, float[1, M, ?] states
) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1}, int64[1] end = {9999}> {
    slots = Gather(table, pieces)
    weighed = Mul(slots, gains)
    all = ReduceSum<keepdims = 0>(weighed, two)
    before = Slice(all, zero, last, one)
    embedded = Slice(all, one, end, one)
    states = Sub(embedded, before)
    tags = MatMul(embedded, to_tags)
    words = MatMul(embedded, to_words)
    gaps = MatMul(states, to_gaps)
    boundaries = MatMul(states, to_boundaries)
    square = Mul(boundaries, boundaries)
    sentences = Neg(square)
}
"""
CROSS_ENCODER_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
pairs (int64[1, N] pieces) => (float[1, 5] answers, float[1, N] marks) <int64 one = {1}> {
    embedded = Gather(table, pieces)
    running = CumSum(embedded, one)
    states = Sin(running)
    pooled = ReduceMean<axes = [1], keepdims = 0>(states)
    answers = MatMul(pooled, to_answers)
    marks = MatMul(states, to_marks)
}
"""


def build_onnx_graph(text, **shapes):
    rng, model = np.random.default_rng(0), onnx.parser.parse_model(text)
    for name, shape in {"table": (len(SUBWORDS), SIZE), **shapes}.items():
        weights = rng.normal(size=shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model.SerializeToString()


def build_tokenizer():
    return Tokenizer(models.Unigram([(subword, -1.0) for subword in SUBWORDS], UNKNOWN_ID)).to_str().encode()


def build_lexicon():
    lemmas = {"left": "leave", "dogs": "dog", "ran": "run", "runs": "run", "gave": "give", "cars": "car"}
    synsets = ["big large", "car automobile", "shop store", "close closed shut", "leave go", "quit"]
    words = sorted({*lemmas, *lemmas.values(), *" ".join(synsets).split()}, key=lambda word: hash_strings([word]))
    codes = [
        [
            2 * synset_id + (word in names)
            for synset_id, names in enumerate(map(str.split, synsets))
            if lemmas.get(word, word) in names
        ]
        for word in words
    ] + [[2 * synsets.index("quit")]]
    return Lexicon(
        hash_strings(words),
        np.array([words.index(lemmas.get(word, word)) for word in words], np.int32),
        combine_hashes([hash_strings(["give"]), hash_strings(["up"])]),
        np.array(list(map(len, codes)), np.uint8),
        np.array([*itertools.chain(*codes)], np.int32),
    )


def build_segmenter():
    widths = {"to_tags": len(POS_TAGS), "to_words": len(TETRA), "to_gaps": len(TETRA), "to_boundaries": 1}
    artifacts = {
        "encoder.onnx": build_onnx_graph(
            PARSER_GRAPH, gains=(4, SIZE), **{name: (SIZE, n) for name, n in widths.items()}
        ),
        "pieces.json": build_tokenizer(),
        "tetra.json": json.dumps(TETRA).encode(),
        "seen.safetensors": safetensors.numpy.save({"sentences": hash_strings(["none"])}),
    }
    clauses = itertools.product(
        ["She left", "The cook sang", "He gave up", "The dogs ran home"],
        ["because it rained.", "when the shop closed.", "and slept."],
    )
    documents = [AnnotatedDocument.from_edus(list(edus), "") for edus in clauses]
    return train_segmenter(documents, SyntaxEncoder(artifacts), penalty_grid=[Penalties(0.3, 3.0)]).segmenter


def build_paraphrase_model(rule, *, is_full, strict=False):
    features = dataclasses.replace(
        FeatureSet.from_names(ALL_METRICS, segmenter=build_segmenter()), lexicon=build_lexicon()
    )
    if is_full:
        artifacts = {
            "pairencoder.onnx": build_onnx_graph(CROSS_ENCODER_GRAPH, to_answers=(SIZE, 5), to_marks=(SIZE,)),
            "pairpieces.json": build_tokenizer(),
            "pairsseen.safetensors": safetensors.numpy.save({"pairs": hash_strings(["none"])}),
        }
        features = dataclasses.replace(features, cross_encoder=CrossEncoder(artifacts))
    pairs, labels = [(a, b) for a, b, _ in TRAINING], np.array([label for *_, label in TRAINING])
    return train_model(pairs, labels, features, rule, 7.0, "Are they alike?", strict)


def build_dialogue_model(**settings):
    return dialogue.train(create_echo_dialogues(400), size=10, rate=0.03, batch=32, epochs=20, **settings)


BUILDERS = {
    "segmenter": build_segmenter,
    "paper": lambda: build_paraphrase_model("svm", is_full=False),
    "strict": lambda: build_paraphrase_model("svm", is_full=True, strict=True),
    "vote": lambda: build_paraphrase_model("vote", is_full=True),
    "seq2seq": lambda: build_dialogue_model(architecture="seq2seq", tied=False),
    "nseq2seq": lambda: build_dialogue_model(architecture="nseq2seq", attend_words=True),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        directory = FIXTURE_DIRECTORY / f"format-{FORMAT_VERSION}" / name
        directory.mkdir(parents=True)
        (model := BUILDERS[name]()).save(directory)
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in compute_outputs(model).items())
        directory.with_suffix(".json").write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())
