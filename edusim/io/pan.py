"""The XML format of PAN's text alignment task."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from edusim.errors import InputError
from edusim.io.text import read_text
from edusim.io.xml import parse_xml, replace_invalid_xml_characters
from edusim.types import Passage, PassageRanges


def build_xml_file_name(suspicious: str, source: str) -> str:
    return f"{Path(suspicious).stem}-{Path(source).stem}.xml"


def read_passage_ranges(path: Path) -> list[PassageRanges]:
    """Return the character ranges of each passage in `path`, in the suspicious document and in the source."""
    features = parse_xml(read_text(path), str(path)).iter("feature")
    passages = [feature.attrib for feature in features if feature.get("name", "").endswith("plagiarism")]
    try:
        return [(_parse_range(attributes, "this"), _parse_range(attributes, "source")) for attributes in passages]
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: a passage lacks a valid offset or length ({error}). Correct it.") from None


def format_passages_xml(passages: Iterable[Passage], suspicious: str, source: str) -> str:
    """Return PAN's XML for the `passages` that the files `suspicious` and `source` share."""
    root = ElementTree.Element("document", reference=replace_invalid_xml_characters(Path(suspicious).name))
    for passage in passages:
        feature = ElementTree.SubElement(root, "feature", name="detected-plagiarism")
        feature.set("source_reference", replace_invalid_xml_characters(Path(source).name))
        for prefix, span in (("this", passage.a), ("source", passage.b)):
            feature.attrib |= {f"{prefix}_offset": str(span.start), f"{prefix}_length": str(len(span.text))}
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def _parse_range(attributes: dict[str, str], prefix: str) -> range:
    start, length = int(attributes[f"{prefix}_offset"]), int(attributes[f"{prefix}_length"])
    if start < 0 or length < 1:
        raise ValueError(f"{prefix}_offset is {start} and {prefix}_length is {length}")
    return range(start, start + length)
