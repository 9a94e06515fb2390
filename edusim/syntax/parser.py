"""The `Parser` protocol and the registry of named parsers."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from edusim.errors import ModelError
from edusim.syntax.stanza import StanzaParser
from edusim.syntax.trees import Tree

# None represents the bundled parser: it is the encoder, which runs on each sentence in any case.
PARSERS: dict[str, type] = {"bundled": type(None), "stanza": StanzaParser}


@runtime_checkable
class Parser(Protocol):
    """The interface of a constituency parser that `load_segmenter` accepts.

    Example:
        >>> isinstance(StanzaParser(), Parser)
        True
    """

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        """Parse tokenized sentences.

        Args:
            sentences: The words of each sentence.

        Returns:
            A tree for each sentence, whose leaves are exactly its words.
        """


def resolve_parser(parser: Parser | str) -> Parser | None:
    """Return `parser` if it is a `Parser`, and otherwise create the one of that name in `PARSERS`."""
    if isinstance(parser, Parser):
        return parser
    if not isinstance(parser, str) or parser not in PARSERS:
        raise ModelError(f"Unknown parser {parser!r}. Choose {' or '.join(PARSERS)}, or pass a Parser object.")
    return PARSERS[parser]()


def get_parser_name(parser: Parser | None) -> str:
    """Return the name under which a saved model records `parser`: its key in `PARSERS`, or its class name."""
    return next((name for name, cls in PARSERS.items() if type(parser) is cls), type(parser).__name__)
