"""stanza as a `Parser`. The package and its English models are optional, and are loaded on first use."""

import functools
import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from edusim.errors import ModelError
from edusim.syntax.labels import POS_TAGS
from edusim.syntax.trees import Tree, convert_tree
from edusim.threads import limit_native_threads

# stanza's treebanks have newer labels, which map to the nearest in `LABELS`. Any other unknown tag becomes SYM.
_TAG_MAP = {tag: tag for tag in POS_TAGS} | {"ADD": "NN", "AFX": "JJ"}
_PHRASE_MAP = {"NML": "NX"}

_MAX_WORD_LENGTH = 1000  # stanza's tokenizer masks longer words too: its character models would run out of memory.
_STACK_FRAMES_PER_WORD = 20  # stanza allows 20 transitions per word: 10 tree levels, each traversed in 2 frames.
_LOCK = threading.Lock()  # Shared by all parsers, because they share the pipeline and the recursion limit.


class StanzaParser:
    """A thread-safe `Parser` that takes its tags and trees from stanza.

    Args:
        pipeline: A `stanza.Pipeline` with the processors tokenize, pos and constituency, and with
            `tokenize_pretokenized=True`. The default is stanza's English models, loaded on first use. Only a parser
            with the default can be pickled.

    Raises:
        ModelError: `pipeline` lacks a processor, or is not pretokenized.

    Example:
        >>> import edusim
        >>> isinstance(edusim.load_segmenter(parser=StanzaParser()).parser, StanzaParser)
        True
    """

    def __init__(self, pipeline: Any = None) -> None:
        if pipeline is not None:
            _validate_pipeline(pipeline)
        self._pipeline = pipeline

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        """Parse tokenized sentences one at a time: in a batch, stanza's scores vary and it drops failed sentences.

        Args:
            sentences: The words of each sentence.

        Returns:
            A tree for each sentence, whose leaves are exactly its words.

        Raises:
            ModelError: stanza or its English models are not installed, or it finds no tree for a word.
        """
        return [self._parse_sentence(words) for words in sentences]

    def _parse_sentence(self, words: Sequence[str]) -> Tree:
        masked_words = [word if len(word) <= _MAX_WORD_LENGTH else "<UNK>" for word in words]
        with _LOCK, ExitStack() as stack:
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            sys.setrecursionlimit(sys.getrecursionlimit() + _STACK_FRAMES_PER_WORD * len(words))
            pipeline = self._pipeline or _load_english_pipeline(os.environ.get("STANZA_RESOURCES_DIR"))
            with limit_native_threads():  # It must follow the import of torch.
                return convert_tree(_parse_top_nodes(pipeline, masked_words), _unpack_node)


def _unpack_node(node: Any) -> tuple[str, Sequence[Any]]:
    return _PHRASE_MAP.get(node.label, node.label), [] if node.is_preterminal() else node.children


def _parse_top_nodes(pipeline: Any, words: Sequence[str]) -> Sequence[Any]:
    """Return the children of the root for `words`. If stanza fails on the sentence, parse each half separately."""
    from stanza import Document

    try:
        [sentence] = pipeline(Document([[{"text": word} for word in words]]), "pos,constituency").sentences
    except (AssertionError, ValueError) as error:  # Too long for a transformer, or the parser found no tree.
        if (middle := len(words) // 2) == 0:
            message = f"stanza returned no tree for {' '.join(words)!r}. Use other stanza models or the bundled parser."
            raise ModelError(message) from error
        return [*_parse_top_nodes(pipeline, words[:middle]), *_parse_top_nodes(pipeline, words[middle:])]
    # Some parsers put universal tags in their trees, so the Penn Treebank tags come from the tagger.
    for node, word in zip(sentence.constituency.yield_preterminals(), sentence.words, strict=True):
        node.label = _TAG_MAP.get(word.xpos, "SYM")
    return sentence.constituency.children


def _validate_pipeline(pipeline: Any) -> None:
    processors = getattr(pipeline, "processors", {})
    if missing := " or ".join(name for name in ("tokenize", "pos", "constituency") if name not in processors):
        raise ModelError(f'pipeline has no {missing} processor. Create it with processors="tokenize,pos,constituency".')
    if not processors["tokenize"].config.get("pretokenized"):
        raise ModelError("pipeline would retokenize the words. Create it with tokenize_pretokenized=True.")


@functools.lru_cache(maxsize=1)
def _load_english_pipeline(directory: str | None) -> Any:
    """Load the default English models from `directory`. stanza reads STANZA_RESOURCES_DIR only on import."""
    try:
        import stanza
    except ImportError as error:
        message = f'stanza cannot be imported ({error}). Run this in the edusim checkout: pip install ".[stanza]"'
        raise ModelError(message) from error
    directory = directory or stanza.resources.common.DEFAULT_MODEL_DIR
    try:
        # stanza's parser downloads missing embeddings regardless of `download_method`, so they are checked first.
        english = json.loads(Path(directory, "resources.json").read_bytes())["en"]
        for dependency in english["constituency"][english["packages"]["default"]["constituency"]]["dependencies"]:
            Path(directory, "en", dependency["model"], f"{dependency['package']}.pt").stat()
        options = {"tokenize_pretokenized": True, "download_method": None, "logging_level": "CRITICAL"}
        return stanza.Pipeline("en", dir=directory, processors="tokenize,pos,constituency", **options)
    except Exception as error:  # A missing or damaged file raises any of six exception types.
        raise ModelError(
            f"{directory}: stanza's English models are missing or cannot be read. "
            "Download them with: python -c \"import stanza; stanza.download('en')\""
        ) from error
