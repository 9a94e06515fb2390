"""XML parsing with size limits and without entity expansion."""

import re
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from edusim.errors import InputError

MAX_DEPTH = 100
MAX_ELEMENTS = 2_000_000
_INVALID_XML_CHARACTER = re.compile(r"[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def replace_invalid_xml_characters(text: str) -> str:
    """Return `text` with U+FFFD in place of each control character, surrogate and noncharacter."""
    return _INVALID_XML_CHARACTER.sub("\ufffd", text)


def parse_xml(text: str, source_name: str) -> Element:
    """Return the root of `text`. Raise `InputError` if it is malformed, exceeds a limit or has custom entities."""
    parser, builder, depth, element_count = expat.ParserCreate(), TreeBuilder(), 0, 0

    def raise_error(message: str) -> NoReturn:
        raise InputError(f"{source_name}, line {parser.CurrentLineNumber}: {message}") from None

    def reject_entity(name: str, *_: object) -> None:
        raise_error(f'entities are not expanded. Replace the entity "{name}" with its text.')

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, element_count
        if (depth := depth + 1) > MAX_DEPTH:
            raise_error(f"elements are nested deeper than the limit of {MAX_DEPTH}. Check that each is closed.")
        if (element_count := element_count + 1) > MAX_ELEMENTS:
            raise_error(f"there are more elements than the limit of {MAX_ELEMENTS:,}. Split the file.")
        builder.start(tag, attributes)

    def end_element(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = reject_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise_error(f"invalid XML ({expat.ErrorString(error.code)}). Correct the markup.")
    return builder.close()
