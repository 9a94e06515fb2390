"""Training of the bundled parser: a teacher on GUM, then a distilled student."""

import itertools
import json
import operator
import random
from collections.abc import Sequence
from pathlib import Path

import safetensors.numpy

from edusim.corpora.gum import GoldSentence
from edusim.syntax.encoder import OUTPUT_NAMES, SyntaxEncoder, hash_sentences
from edusim.training.deberta import load_pretrained
from edusim.training.export import export_onnx
from edusim.training.parser.augmentation import augment_examples
from edusim.training.parser.distillation import label_with_teacher, load_unlabelled_sentences
from edusim.training.parser.examples import ParserExample, Treebank
from edusim.training.parser.fit import STUDENT_CONFIG, TEACHER_CONFIG, TrainingConfig, fit_network
from edusim.training.parser.network import ParserNetwork, TeacherNetwork

# A student epoch is the whole treebank and one shard of the teacher-labelled sentences.
_SHARD_COUNT = 3
_BLOCK_SIZE = 50
_TEACHER_PASS_COUNT = 4


def distil_encoder(sentences: Sequence[GoldSentence], cache_directory: Path) -> SyntaxEncoder:
    """Train the parser on `sentences`, resuming from the checkpoints and labels in `cache_directory`."""
    treebank, unlabelled = Treebank(sentences), load_unlabelled_sentences()
    teacher = train_teacher(treebank, cache_directory / "teacher")
    distilled = label_with_teacher(unlabelled, teacher, cache_directory / "labels")
    del teacher  # Free its memory before the student trains.
    student = train_student(treebank, distilled, STUDENT_CONFIG, cache_directory / "student")
    return export_encoder(student, treebank, sentences)


def train_teacher(treebank: Treebank, checkpoint_directory: Path) -> ParserNetwork:
    """Fine-tune the teacher on `treebank`, resuming from `checkpoint_directory`."""
    network = TeacherNetwork(*load_pretrained(TEACHER_CONFIG.base_model), TEACHER_CONFIG, treebank)
    fit_network(network, lambda epoch: treebank.examples * _TEACHER_PASS_COUNT, TEACHER_CONFIG, checkpoint_directory)
    return network


def train_student(
    treebank: Treebank, distilled: Sequence[ParserExample], config: TrainingConfig, checkpoint_directory: Path
) -> ParserNetwork:
    """Train a student of `config` on `treebank` and `distilled`, resuming from `checkpoint_directory`."""

    def build_epoch(epoch: int) -> list[ParserExample]:
        # Sharding by block keeps consecutive sentences together, for augmentation to concatenate.
        blocks = list(itertools.batched(distilled, _BLOCK_SIZE, strict=False))
        shard = itertools.chain.from_iterable(blocks[epoch % _SHARD_COUNT :: _SHARD_COUNT])
        return list(augment_examples([*treebank.examples, *shard], random.Random(epoch)))

    network = ParserNetwork(*load_pretrained(config.base_model), config, treebank)
    fit_network(network, build_epoch, config, checkpoint_directory)
    return network


def export_encoder(network: ParserNetwork, treebank: Treebank, sentences: Sequence[GoldSentence]) -> SyntaxEncoder:
    """Export `network` to ONNX, with the tags of `treebank` and the hashes of its training `sentences`."""
    training_hashes = hash_sentences(sentence.words for sentence in sentences)
    sample_input = network.tokenizer.encode_slots(["word"] * 7)
    select_outputs = operator.itemgetter(*OUTPUT_NAMES)
    artifacts = {
        "encoder.onnx": export_onnx(network, lambda ids: select_outputs(network(ids)), sample_input, OUTPUT_NAMES),
        "pieces.json": network.tokenizer_json.encode(),
        "tetra.json": json.dumps(treebank.tetra_tags).encode(),
        "seen.safetensors": safetensors.numpy.save({"sentences": training_hashes}),
    }
    return SyntaxEncoder(artifacts)
