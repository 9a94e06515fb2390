"""The input of `segment` and `mine`: a document, a text file, a table or a JSON list."""

import functools
import io
import logging
from collections.abc import Collection
from dataclasses import replace

from edusim.errors import InputError
from edusim.io.documents.blocks import Block
from edusim.io.documents.reader import ParsedDocument, detect_format, read_document
from edusim.io.documents.rendering import render_blocks
from edusim.io.edus import EDU_READERS, SourceFile, read_segmenter_input
from edusim.io.output import escape_control_characters
from edusim.io.text import InputFile
from edusim.io.text_lists import TextList, TextListOptions, is_table, read_list_file
from edusim.storage.files import atomic_write

_SUFFIXES = {"markdown": ".md", "html": ".html", "word": ".docx", "pdf": ".pdf"}
_DEDUPLICATION_REMEDY = "Omit --deduplicated to list the duplicates, and remove them in an editor."


def read_segment_source(
    path: str, source_format: str | None, options: TextListOptions, *, has_lines: bool
) -> SourceFile:
    """Read the texts to segment. `source_format` is the value of `--from`."""
    file = InputFile(path)
    document = _read_if_document(file, is_other_format_requested=bool(source_format) or any(options))
    if document is None:
        return read_segmenter_input(file, source_format, options, has_lines=has_lines)
    text_format = "lines" if has_lines else "text"
    [annotated] = EDU_READERS[text_format](document.asserted_text, file.name)
    # The words come from the masked text, and each EDU's text from the file.
    if annotated.text != document.text and (words := list(annotated.iter_words())):
        annotated = replace(annotated, text=document.text, words=words)
    return SourceFile(text_format, document.text, [annotated], document.warnings)


def read_text_list_pair(
    paths: tuple[str, str], options: TextListOptions, *, is_deduplicated: bool = False
) -> tuple[TextList, TextList]:
    """Read the two lists of `mine --against`. If only one is a table, `options` apply to that one alone."""
    files, file_options = list(map(InputFile, paths)), [options, options]
    table_flags = [any(options) and _is_table_file(file, options) for file in files]
    if table_flags.count(True) == 1:
        list_index = table_flags.index(False)
        if options.within:
            cause = "this file is not a table, so it has no column for --within"
            raise InputError(f"{files[list_index].name}: {cause}. Omit --within, or use a table with that column.")
        file_options[list_index] = TextListOptions()
    list_a = read_text_list(files[0], file_options[0], is_deduplicated=is_deduplicated)
    return list_a, read_text_list(files[1], file_options[1])


def _is_table_file(file: InputFile, options: TextListOptions) -> bool:
    return detect_format(file) not in ("word", "pdf") and is_table(file, options)


def read_text_list(source: str | InputFile, options: TextListOptions, *, is_deduplicated: bool = False) -> TextList:
    """Read the texts to mine. Those of a document are its blocks.

    With `is_deduplicated`, a block that cannot be removed by itself is blank, so that it matches nothing.
    """
    file = source if isinstance(source, InputFile) else InputFile(source)
    document = _read_if_document(file, is_other_format_requested=any(options))
    if document is None:
        return read_list_file(file, options)
    if (suffix := _SUFFIXES[document.format]) != ".md" and is_deduplicated:
        raise InputError(f"{file.name}: --deduplicated cannot rewrite a {suffix} file. {_DEDUPLICATION_REMEDY}")
    if not (blocks := document.blocks):
        raise InputError(f"{file.name}: the document has no text. Specify another file.")
    for warning in document.warnings:
        logging.getLogger(__name__).warning("%s", escape_control_characters(warning))
    locations = [block.location or f"block {number}" for number, block in enumerate(blocks, 1)]
    line_numbers = [block.line for block in blocks if block.line]
    texts = [block.text for block in blocks]
    if is_deduplicated:
        neighbors = zip(blocks, [*blocks[1:], None], strict=True)
        texts = [_format_block(block) if _is_removable(block, next_block) else "" for block, next_block in neighbors]
    ids = line_numbers if len(line_numbers) == len(blocks) else locations
    write = functools.partial(_write_markdown_without, file, blocks)
    return TextList(texts, ids, [""] * len(blocks), suffix, lambda index: f"{file.name}, {locations[index]}", write)


def _read_if_document(file: InputFile, *, is_other_format_requested: bool) -> ParsedDocument | None:
    """Return the parsed `file`, or None for plain text. Options override Markdown and HTML, but not Word and PDF."""
    document_format = detect_format(file)
    if is_other_format_requested and document_format in ("word", "pdf"):
        raise InputError(
            f"{file.name}: this is a {_SUFFIXES[document_format]} document, not a table or plain text. "
            "Omit --from and the options that select columns, a header or a sheet."
        )
    return None if is_other_format_requested or document_format == "text" else read_document(file)


def _format_block(block: Block) -> str:
    """Return the text of `block` with its backticks and link targets, which distinguish it from a duplicate."""
    text = render_blocks([replace(block, number=None)], has_backticks=True).text
    return text + "".join(f" `{link}`" for link in block.links)


def _is_removable(block: Block, next_block: Block | None) -> bool:
    """Return whether `block` is a paragraph or a leaf item, on which no other block depends."""
    has_children = next_block is not None and next_block.kind == "item" and next_block.level > block.level
    return block.kind == "paragraph" or (block.kind == "item" and not has_children)


def _write_markdown_without(file: InputFile, blocks: list[Block], removed_indices: Collection[int], path: str) -> None:
    """Copy the bytes of the other lines, provided that they parse to exactly the other blocks."""
    from edusim.io.documents.markdown import parse_markdown

    removed_lines: set[int] = set()
    for index in removed_indices:
        line_numbers = [run.line for run in blocks[index].runs if run.line]
        removed_lines.update(range(min(line_numbers), max(line_numbers) + 1))
    lines = enumerate(io.StringIO(file.read_text(), newline=""), 1)
    actual_blocks = parse_markdown("".join(line for number, line in lines if number not in removed_lines))
    expected_blocks = [block for index, block in enumerate(blocks) if index not in removed_indices]
    if list(map(_get_content, actual_blocks)) != list(map(_get_content, expected_blocks)):
        cause = f"removing the duplicates would change the blocks around them, so {path} was not written"
        raise InputError(f"{file.name}: {cause}. {_DEDUPLICATION_REMEDY}")
    with atomic_write(path) as output_file:
        output_file.write(file.read_selected_lines(lambda line_number: line_number not in removed_lines))


def _get_content(block: Block) -> tuple[object, ...]:
    return block.kind, block.level, block.is_quoted, block.text, block.links
