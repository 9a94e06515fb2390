"""Loading with openpyxl, extended to Strict Open XML and to exact shared strings."""

import io
import zipfile
from typing import Any, BinaryIO

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_TRANSITIONAL_NAMESPACES = {
    "http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS,
    "http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS,
}


class _WorkbookReader(ExcelReader):
    def read_strings(self) -> None:
        """Read the shared strings with their escapes: openpyxl would turn a literal `_x000D_` into CR."""
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName.removeprefix("/")) as file:
            for _, element in iterparse(file):
                if element.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(element).content)
                    element.clear()


def load_workbook(file: BinaryIO, *, data_only: bool) -> Any:
    """Return a read-only workbook whose strings are escaped as in `file`."""
    reader = _WorkbookReader(file, read_only=True, data_only=data_only, keep_links=False)
    reader.read()
    return reader.wb


def convert_strict_workbook(file: BinaryIO) -> BinaryIO:
    """Return a Strict Open XML workbook with the namespaces that openpyxl reads, and any other unchanged."""
    with zipfile.ZipFile(file) as source:
        relationships = (source.read(name) for name in source.namelist() if name.endswith("workbook.xml.rels"))
        if not any(b"http://purl.oclc.org/ooxml/" in content for content in relationships):
            return file
        with zipfile.ZipFile(converted := io.BytesIO(), "w") as target:
            for name in source.namelist():
                content = source.read(name)
                for strict, transitional in _TRANSITIONAL_NAMESPACES.items():
                    content = content.replace(f'="{strict}'.encode(), f'="{transitional}'.encode())
                target.writestr(name, content)
    return converted
