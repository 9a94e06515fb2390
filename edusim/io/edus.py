"""Readers and writers of segmented text, and the registry of their formats."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, starmap
from pathlib import Path
from typing import NamedTuple

from edusim.errors import InputError
from edusim.io import disrpt
from edusim.io.tables.reader import TableReader
from edusim.io.tables.table import JSON_LINES
from edusim.io.text import InputFile, collapse_whitespace, get_source_name, get_suffix, read_text, split_lines
from edusim.io.text_lists import (
    JSON_LIST,
    TextListOptions,
    make_unsupported_json_error,
    read_structured_list,
    validate_json_syntax,
)
from edusim.io.xml import parse_xml, replace_invalid_xml_characters
from edusim.text.document import AnnotatedDocument
from edusim.types import EDU

type SegmentedFile = tuple[SourceFile, Iterator[Iterable[EDU]]]
"""A file, and the EDUs of each of its documents in order."""

# The output of `segment` has arrays of objects, whereas a table has objects and a list has strings.
_EDU_JSON_START = re.compile(r"\[\s*[{\]]")
_TRAILING_BLANK_LINE = re.compile(r"\n\r?\n\Z")
# rstWeb requires one relation of each type.
_RS3_HEADER = (
    '<rst>\n\t<header>\n\t\t<relations>\n\t\t\t<rel name="elaboration" type="rst"/>\n'
    '\t\t\t<rel name="joint" type="multinuc"/>\n\t\t</relations>\n\t</header>\n\t<body>\n'
)


class SourceFile(NamedTuple):
    format: str
    text: str
    documents: list[AnnotatedDocument]
    warnings: Sequence[str] = ()


class SegmentedOutput(NamedTuple):
    """The input of a writer. `labels` overrides the label scheme of a DISRPT source."""

    sources: Iterable[SegmentedFile]
    labels: disrpt.LabelScheme | None = None

    @property
    def edus(self) -> Iterator[Iterable[EDU]]:
        return (edus for _, document_edus in self.sources for edus in document_edus)


class EduFormat(NamedTuple):
    """A row of the registry. `parse` takes a file's text and name, and `description` is shown in --help."""

    suffixes: tuple[str, ...]
    parse: Callable[[str, str], list[AnnotatedDocument]] | None
    serialize: Callable[[SegmentedOutput], Iterator[str]] | None
    description: str


def read_source_file(path: str | Path, source_format: str | None = None) -> SourceFile:
    """Read `path` as `source_format`. None selects the format by extension, and otherwise plain text."""
    return _parse_source(read_text(path), get_source_name(path), source_format)


def read_segmenter_input(
    source: str | InputFile, source_format: str | None, options: TextListOptions, *, has_lines: bool
) -> SourceFile:
    """Read an EDU format, or a table or JSON list as one document per text. `has_lines` makes each line a sentence."""
    file = source if isinstance(source, InputFile) else InputFile(source)
    text_format, suffix = "lines" if has_lines else "text", get_suffix(file.name)
    if not source_format and EDU_FORMAT_BY_SUFFIX.get(suffix, "json") == "json":
        table_reader = TableReader(file, options.sheet)
        is_json = table_reader.format == JSON_LINES or suffix == JSON_LIST
        if is_json and _EDU_JSON_START.match("".join(islice(filter(str.strip, file), 2)).lstrip()):
            source_format = "json"
        elif text_list := read_structured_list(table_reader, options):
            parse, texts = EDU_READERS[text_format], text_list.texts
            documents = [parse(text, text_list.get_location(index))[0] for index, text in enumerate(texts)]
            return SourceFile(text_format, "".join(texts), documents)
        elif is_json and not has_lines and (text := file.read_text()).strip():
            validate_json_syntax(text, file.name)
            raise make_unsupported_json_error(file.name)
    return _parse_source(file.read_text(), file.name, text_format if has_lines else source_format)


def _parse_source(text: str, source_name: str, source_format: str | None) -> SourceFile:
    source_format = source_format or EDU_FORMAT_BY_SUFFIX.get(get_suffix(source_name), "text")
    return SourceFile(source_format, text, EDU_READERS[source_format](text, source_name))


def _parse_edu_lines(text: str, source_name: str) -> list[AnnotatedDocument]:
    groups = (lines for has_text, lines in groupby(split_lines(text), lambda line: bool(line.strip())) if has_text)
    # <P> is the RST Discourse Treebank's end-of-paragraph marker.
    return [AnnotatedDocument.from_edus((line.replace("<P>", " ") for line in lines), source_name) for lines in groups]


def _parse_edu_json(text: str, source_name: str) -> list[AnnotatedDocument]:
    """Parse one JSON array on each line, or a single array that spans all lines."""
    arrays = split_lines(text) if text.lstrip().partition("\n")[0].rstrip().endswith("]") else [text]
    try:
        return [_parse_edu_array(array, source_name, number) for number, array in enumerate(arrays, 1) if array.strip()]
    except InputError:
        validate_json_syntax(text, source_name)  # A syntax error is the more specific cause.
        raise


def _parse_edu_array(array: str, source_name: str, line_number: int) -> AnnotatedDocument:
    try:
        edus = [edu for edu in json.loads(array) if edu["text"].strip()]
        document = AnnotatedDocument.from_edus((edu["text"] for edu in edus), source_name)
        document.text.encode()  # Raises for a lone surrogate, which no output file could encode.
        edu_starts = list(zip(sorted(document.edu_starts or ()), edus, strict=True))
        sentence_starts = {edu["sentence"]: start for start, edu in reversed(edu_starts)}
    except ValueError, TypeError, LookupError, AttributeError, RecursionError:
        cause = f'{source_name}, line {line_number}: not a JSON array of EDUs with the keys "text" and "sentence"'
        raise InputError(f"{cause}. Correct it, or specify the format with --from.") from None
    return replace(document, sentence_starts=frozenset(sentence_starts.values()))


def _parse_rs3(text: str, source_name: str) -> list[AnnotatedDocument]:
    root = parse_xml(text, source_name)
    if next(root.iter("rst"), None) is None:
        raise InputError(f"{source_name}: the XML has no <rst> element. Specify a file from rstWeb or RSTTool.")
    return [AnnotatedDocument.from_edus(("".join(segment.itertext()) for segment in root.iter("segment")), source_name)]


def _format_rs3(output: SegmentedOutput) -> Iterator[str]:
    yield _RS3_HEADER
    for segment_id, edu in enumerate(chain.from_iterable(output.edus), 1):
        text = html.escape(replace_invalid_xml_characters(collapse_whitespace(edu.text)), quote=False)
        yield f'\t\t<segment id="{segment_id}">{text}</segment>\n'
    yield "\t</body>\n</rst>\n"


def _format_brackets(output: SegmentedOutput) -> Iterator[str]:
    for index, edus in enumerate(output.edus):
        yield "\n" * (index > 0)
        for _, sentence in groupby(edus, lambda edu: edu.sentence):
            yield " ".join(f"[{collapse_whitespace(edu.text)}]" for edu in sentence) + "\n"


def _format_edu_lines(output: SegmentedOutput) -> Iterator[str]:
    for index, edus in enumerate(output.edus):
        yield "\n" * (index > 0)
        yield from (collapse_whitespace(edu.text) + "\n" for edu in edus)


def _format_edu_json(output: SegmentedOutput) -> Iterator[str]:
    """Yield each document as an array on one line, so that several documents form JSON Lines."""
    for edus in output.edus:
        yield "["
        yield from (
            ", " * (index > 0) + json.dumps(edu.to_dict(), ensure_ascii=False) for index, edu in enumerate(edus)
        )
        yield "]\n"


def _format_disrpt(output: SegmentedOutput, output_format: str | None = None) -> Iterator[str]:
    """Yield DISRPT lines. A source that is already in `output_format` changes only in its labels."""
    separator = ""
    for source, document_edus in output.sources:
        yield separator
        separator, is_disrpt = "", source.format in ("tok", "conllu")
        labels = output.labels or disrpt.detect_label_scheme(source.text if is_disrpt else "")
        documents = zip(source.documents, document_edus, strict=False)
        if is_disrpt and output_format in (None, source.format):
            words = chain.from_iterable(starmap(disrpt.iter_labeled_words, documents))
            yield from disrpt.relabel_lines(source.text, (is_edu_start for _, is_edu_start, _ in words), labels)
            # Without a blank line, the next file would continue the last sentence.
            separator = "" if _TRAILING_BLANK_LINE.search(source.text[-4:]) else "\n"
        else:
            for document, edus in documents:
                yield from disrpt.format_token_lines(document, edus, labels, has_sentences=output_format == "conllu")


_parse_conllu, _parse_tok = (partial(disrpt.parse_disrpt, has_sentences=value) for value in (True, False))
_format_conllu, _format_tok = (partial(_format_disrpt, output_format=name) for name in ("conllu", "tok"))

# Where a corpus has several formats, the first one in this order is used, so the most informative come first.
EDU_FORMATS = {
    "text": EduFormat((), lambda text, name: [AnnotatedDocument(text, name)], _format_brackets, "EDUs in brackets"),
    "lines": EduFormat((), lambda text, name: [AnnotatedDocument.from_lines(text, name)], None, "a sentence per line"),
    "conllu": EduFormat((".conllu", ".conll"), _parse_conllu, _format_conllu, "DISRPT with sentence breaks"),
    "tok": EduFormat((".tok",), _parse_tok, _format_tok, "DISRPT without sentence breaks"),
    "disrpt": EduFormat((), None, _format_disrpt, "the input's lines if it is a DISRPT file, else tok"),
    "rs3": EduFormat((".rs4", ".rs3"), _parse_rs3, _format_rs3, "XML for rstWeb"),
    "edus": EduFormat((".edus",), _parse_edu_lines, _format_edu_lines, "an EDU per line"),
    "json": EduFormat((".json", ".jsonl"), _parse_edu_json, _format_edu_json, "an array per document, with offsets"),
}
EDU_READERS = {name: entry.parse for name, entry in EDU_FORMATS.items() if entry.parse}
EDU_WRITERS = {name: entry.serialize for name, entry in EDU_FORMATS.items() if entry.serialize}
EDU_FORMAT_BY_SUFFIX = {suffix: name for name, entry in EDU_FORMATS.items() for suffix in entry.suffixes}
