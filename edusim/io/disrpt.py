"""The DISRPT shared task's files: CoNLL-U with a label for the first token of each EDU.

A `.conllu` file has a blank line after each sentence, and a `.tok` file only after each document.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edusim.errors import InputError
from edusim.io.text import collapse_whitespace, split_lines
from edusim.text.document import AnnotatedDocument
from edusim.types import EDU


class LabelScheme(NamedTuple):
    """The label of an EDU's first token, and that of its other tokens, which may be empty."""

    start: str
    continuation: str

    def get_label(self, is_edu_start: bool) -> str:
        return self.start if is_edu_start else self.continuation


LABEL_SCHEMES = {"2023": LabelScheme("BeginSeg=Yes", ""), "2025": LabelScheme("Seg=B-seg", "Seg=O")}
_START_LABEL = re.compile(r"(?<=[\t|])(?:BeginSeg=Yes|Seg=B-seg)\b", re.IGNORECASE)
_CONTINUATION_LABEL = re.compile(r"[\t|]Seg=O\b")
_GUM_START_LABEL = re.compile(r"[\t|]Discourse=")
_ANY_LABEL = re.compile(r"_?|BeginSeg=\w*|Seg=(?:B-seg|I-seg|O)", re.IGNORECASE)
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[ _]id\s*=\s*(.*))?")
_TOKEN_ID = re.compile(r"\d+\t")
_COLUMN_COUNT = 10


def parse_disrpt(text: str, source_name: str, *, has_sentences: bool) -> list[AnnotatedDocument]:
    """Return the documents in `text`. A blank line ends a sentence if `has_sentences`, and otherwise a document."""
    start_label = next((pattern for pattern in (_START_LABEL, _GUM_START_LABEL) if pattern.search(text)), None)
    sections: list[tuple[str, list[tuple[str, bool, bool]]]] = [(source_name, [])]
    is_sentence_start, is_edu_start = True, False
    for line_number, line in enumerate(split_lines(text), 1):
        if match := _NEW_DOCUMENT.match(line):
            sections.append((match[1] or source_name, []))
            is_sentence_start = True
        elif not line.strip():
            is_sentence_start = True
            if not has_sentences and sections[-1][1]:
                sections.append((source_name, []))
        elif not line.startswith("#"):
            word = _parse_word(line, f"{source_name}, line {line_number}")
            # The label of a range such as 7-8 applies to its first token.
            is_edu_start = is_edu_start or bool(start_label and start_label.search(line, line.rstrip().rfind("\t")))
            if _TOKEN_ID.match(line):
                sections[-1][1].append((word, is_sentence_start, is_edu_start))
                is_sentence_start = is_edu_start = False
    columns = ((name, zip(*tokens, strict=True)) for name, tokens in sections if tokens)
    documents = [
        AnnotatedDocument.from_words(words, name, sentence_flags if has_sentences else None, start_label and edu_flags)
        for name, (words, sentence_flags, edu_flags) in columns
    ]
    if documents and all(map(is_masked_document, documents)):
        raise InputError(f"{source_name}: the words are masked by underscores. Restore them with DISRPT's script.")
    return documents


def is_masked_document(document: AnnotatedDocument) -> bool:
    """Return whether `document` has only underscores, with which DISRPT replaces the words of licensed texts."""
    return set(document.text) - {" "} == {"_"}


def detect_label_scheme(text: str) -> LabelScheme:
    """Return the labels as `text` spells them, or the 2023 scheme if it has none."""
    scheme = LABEL_SCHEMES["2025" if _CONTINUATION_LABEL.search(text) else "2023"]
    return scheme._replace(start=match[0]) if (match := _START_LABEL.search(text)) else scheme


def relabel_lines(text: str, edu_start_flags: Iterator[bool], labels: LabelScheme) -> Iterator[str]:
    """Yield the lines of `text` with only their labels replaced. `edu_start_flags` has one value per token."""
    for line in split_lines(text):
        if line[:1].isdigit():
            leading_columns, _, misc_column = line.rstrip().rpartition("\t")
            attributes = [item for item in misc_column.split("|") if not _ANY_LABEL.fullmatch(item)]
            label = labels.get_label(next(edu_start_flags)) if _TOKEN_ID.match(line) else ""
            line = f"{leading_columns}\t{'|'.join(filter(None, [*attributes, label])) or '_'}"
        yield line + "\n"


def format_token_lines(
    document: AnnotatedDocument, edus: Iterable[EDU], labels: LabelScheme, *, has_sentences: bool
) -> Iterator[str]:
    """Yield the lines of `document` in the `.conllu` format if `has_sentences`, and otherwise in `.tok`."""
    yield f"# newdoc id = {(name := collapse_whitespace(document.name))}\n"
    sentences = itertools.groupby(iter_labeled_words(document, edus), lambda token: has_sentences and token[2])
    for sentence_number, (_, sentence) in enumerate(sentences, 1):
        tokens = list(sentence) if has_sentences else sentence
        if has_sentences:
            yield f"# sent_id = {name.replace(' ', '_').replace('/', '_')}-{sentence_number}\n"
            yield f"# text = {' '.join(word for word, _, _ in tokens)}\n"
        for token_id, (word, is_edu_start, _) in enumerate(tokens, 1):
            yield f"{token_id}\t{word}\t{'_\t' * (_COLUMN_COUNT - 3)}{labels.get_label(is_edu_start) or '_'}\n"
        yield "\n"


def iter_labeled_words(document: AnnotatedDocument, edus: Iterable[EDU]) -> Iterator[tuple[str, bool, int]]:
    """Yield each word of `document`, whether it starts one of `edus`, and its sentence index."""
    words = iter(document.iter_words())
    for edu in edus:
        for word in words:
            yield word.text, word.start == edu.start, edu.sentence
            if word.end == edu.end:
                break


def _parse_word(line: str, location: str) -> str:
    cells = line.rstrip().split("\t")
    if len(cells) != _COLUMN_COUNT:
        raise InputError(f"{location}: a token needs {_COLUMN_COUNT} columns, not {len(cells)}. Separate them by tabs.")
    if not re.fullmatch(r"\d+(?:[-.]\d+)?", cells[0]):
        raise InputError(f'{location}: the first column is "{cells[0]:.40}". Use a token ID such as 7, 7-8 or 7.1.')
    if not cells[1].strip():
        raise InputError(f"{location}: the second column is empty. Add the token, or delete the line.")
    return cells[1].strip()
