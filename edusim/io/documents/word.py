"""Word, in Transitional or Strict Open XML: the body, then the footnotes and endnotes that it refers to."""

import itertools
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from lxml import etree

from edusim.io.documents.blocks import Block, TextRun, format_subscript, format_superscript, normalize_runs

# Lowercase style names of Word, pandoc and LibreOffice.
_QUOTE_STYLES = {"quote", "intense quote", "block text", "quotations", "block quotation"}
_CODE_STYLES = {"source code", "html preformatted", "preformatted text", "code"}
_INLINE_CODE_STYLES = {"verbatim char", "html code", "source text"}
_HEADING_STYLE = re.compile(r"heading ([1-9])|title")
# A Fallback repeats a text box for old programs.
_SKIPPED_TAGS = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_NOTE_KINDS = ("footnote", "endnote")
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_HYPERLINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_ATOM = re.compile(r"[\w.]*|\([^()]*\)")
_INTEGER = re.compile(r"[-−+]?\d+")
_PRIVATE_USE_OFFSET = 0xF000
_WINGDINGS_SYMBOLS = {0xF0FB: "✗", 0xF0FC: "✓", 0xF0FD: "☒", 0xF0FE: "☑"}
_SYMBOL_ENCODING = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xE6)],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
        strict=True,
    )
)
_PRIVATE_SYMBOLS = {code + _PRIVATE_USE_OFFSET: symbol for code, symbol in _SYMBOL_ENCODING.items()}


def parse_word(archive: zipfile.ZipFile) -> list[Block]:
    """Return the blocks of the package `archive`, without hidden, struck-out and deleted text."""
    return _WordReader(archive).read_blocks()


class _WordReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._main_part = self._find_parts("")["officeDocument"]
        self._parts = self._find_parts(self._main_part)
        styles, numbering = (self._read_part(self._parts.get(kind)) for kind in ("styles", "numbering"))
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        definitions = {item.get("abstractNumId"): item for item in numbering.iterfind("abstractNum")}
        self._list_levels = {
            (instance.get("numId"), int(level.get("ilvl"))): level
            for instance in numbering.iterfind("num")
            for level in definitions.get(_get_value(instance, "abstractNumId"), instance).iterfind("lvl")
        }
        self._item_numbers: dict[str, dict[int, int]] = {}
        self._table_indices = itertools.count()
        self._notes = {
            (kind, note.get("id")): note
            for kind in _NOTE_KINDS
            for note in self._read_part(self._parts.get(f"{kind}s"))
        }
        self._note_references: dict[tuple[str, str], None] = {}
        self._link_targets: dict[str, str] = {}
        self._field_codes: list[str] = []

    def read_blocks(self) -> list[Block]:
        self._load_link_targets(self._main_part)
        [body] = self._read_part(self._main_part).iterfind("body")
        blocks = list(self._read_container(body, Block("paragraph")))
        for kind in _NOTE_KINDS:
            if part := self._parts.get(f"{kind}s"):
                self._load_link_targets(part)
                for key in [key for key in self._note_references if key[0] == kind]:
                    blocks += self._read_container(self._notes[key], Block("paragraph"))
        return blocks

    def _read_part(self, name: str | None) -> Any:
        """Parse the part `name` and drop the namespaces, in which alone Strict differs from Transitional."""
        if name is None:
            return etree.Element("missing")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self._archive.read(name), parser)
        if root.getroottree().docinfo.doctype:
            raise ValueError(f"{name} has a document type declaration")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib.update({key.rpartition("}")[2]: value for key, value in element.items()})
        return root

    def _read_relationships(self, part: str) -> Any:
        directory, name = posixpath.split(part)
        path = posixpath.join(directory, "_rels", f"{name}.rels")
        return self._read_part(path if path in self._archive.namelist() else None)

    def _find_parts(self, part: str) -> dict[str, str]:
        """Map the type of each relationship of `part` to its target's name in the archive."""
        return {
            posixpath.basename(item.get("Type")): posixpath.normpath(
                posixpath.join(posixpath.dirname(part), item.get("Target"))
            ).lstrip("/")
            for item in self._read_relationships(part)
        }

    def _load_link_targets(self, part: str) -> None:
        self._link_targets = {item.get("Id"): item.get("Target") for item in self._read_relationships(part)}

    def _get_styles(self, style_id: str | None) -> list[Any]:
        """Return the style `style_id` and those that it is based on."""
        styles: list[Any] = []
        while (style := self._styles.get(style_id)) is not None and style not in styles:
            styles.append(style)
            style_id = _get_value(style, "basedOn")
        return styles

    def _read_container(self, container: Any, template: Block) -> Iterator[Block]:
        runs: list[TextRun] = []
        for index, element in enumerate(container, 1 - len(container)):
            if element.tag == "p":
                styles = self._get_styles(_get_value(element, "pPr/pStyle"))
                text_boxes: list[Any] = []
                runs += self._read_runs(element, styles, text_boxes, None)
                is_mark_deleted = element.find("pPr/rPr/del") is not None  # The next paragraph continues it.
                if not (is_mark_deleted and index and element.getnext().tag == "p"):
                    if normalize_runs(runs):
                        yield self._create_block(element, styles, runs, template)
                    runs = []
                for text_box in text_boxes:
                    yield from self._read_container(text_box, template)
            elif element.tag == "tbl":
                yield from self._read_table(element, template)
            elif element.tag == "altChunk":
                raise ValueError("it embeds content that Word converts only on opening")
            elif element.tag not in _SKIPPED_TAGS:
                yield from self._read_container(element, template)

    def _read_table(self, table: Any, template: Block) -> Iterator[Block]:
        table_index = next(self._table_indices)
        rows = (row for row in _find_outermost(table, "tr") if row.find("trPr/del") is None)
        for row_index, row in enumerate(rows):
            column = int(_get_value(row, "trPr/gridBefore") or 0)
            for cell in _find_outermost(row, "tc"):
                cell_template = replace(template, kind="cell", table=table_index, row=row_index, column=column)
                yield from self._read_container(cell, cell_template)
                column += int(_get_value(cell, "tcPr/gridSpan") or 1)

    def _create_block(self, paragraph: Any, styles: list[Any], runs: list[TextRun], template: Block) -> Block:
        names = [(_get_value(style, "name") or "").lower() for style in styles]
        block = replace(template, runs=normalize_runs(runs), is_quoted=not _QUOTE_STYLES.isdisjoint(names))
        if not _CODE_STYLES.isdisjoint(names):
            return replace(block, kind="code", runs=tuple(run._replace(is_code=False) for run in runs))
        if heading := _HEADING_STYLE.fullmatch("".join(names[:1])):
            return replace(block, kind="heading", level=int(heading[1] or 1))
        list_id = _get_inherited_value([paragraph, *styles], "pPr/numPr/numId") or ""
        depth = int(_get_inherited_value([paragraph, *styles], "pPr/numPr/ilvl") or 0)
        if (level := self._list_levels.get((list_id, depth))) is None:
            return block
        numbers = {key: value for key, value in self._item_numbers.get(list_id, {}).items() if key <= depth}
        numbers[depth] = numbers[depth] + 1 if depth in numbers else int(_get_value(level, "start") or 1)
        self._item_numbers[list_id] = numbers
        is_ordered = _get_value(level, "numFmt") not in ("bullet", "none")
        return replace(block, kind="item", level=depth + 1, number=numbers[depth] if is_ordered else None)

    def _read_runs(self, parent: Any, styles: list[Any], text_boxes: list[Any], link: str | None) -> Iterator[TextRun]:
        """Yield the runs under `parent`, and append the text boxes anchored there to `text_boxes`."""
        previous_text = ""
        for element in parent:
            if element.tag == "r":
                for run in self._read_run(element, styles, text_boxes, previous_text):
                    previous_text = run.text
                    field_match = _HYPERLINK_FIELD.match("".join(self._field_codes[-1:]))
                    yield run._replace(link=unquote(field_match[1]) if field_match else link)
            elif element.tag == "oMath":
                yield TextRun(_format_equation(element), link=link)
                yield TextRun(" " * (parent.tag == "oMathPara"))
            elif element.tag == "hyperlink":
                anchor = f"#{element.get('anchor')}" if element.get("anchor") else ""
                target = unquote(self._link_targets.get(element.get("id"), "") + anchor)
                yield from self._read_runs(element, styles, text_boxes, target)
            elif element.tag == "fldSimple" and (match := _HYPERLINK_FIELD.match(element.get("instr", ""))):
                yield from self._read_runs(element, styles, text_boxes, unquote(match[1]))
            elif element.tag not in _SKIPPED_TAGS:
                yield from self._read_runs(element, styles, text_boxes, link)

    def _read_run(self, run: Any, styles: list[Any], text_boxes: list[Any], previous_text: str) -> Iterator[TextRun]:
        run_styles = self._get_styles(_get_value(run, "rPr/rStyle"))
        sources = [run, *run_styles, *styles]
        properties = {item.tag: item for source in sources[::-1] for item in source.iterfind("rPr/*")}
        values = {tag: item.get("val", "true") for tag, item in properties.items()}
        if any(values.get(tag) in ("true", "1", "on") for tag in ("vanish", "strike", "dstrike")):
            return
        is_code = any((_get_value(style, "name") or "").lower() in _INLINE_CODE_STYLES for style in run_styles)
        is_symbol_font = "rFonts" in properties and "Symbol" in map(properties["rFonts"].get, ("ascii", "hAnsi"))
        text = "".join(self._read_text(element, text_boxes, is_symbol_font=is_symbol_font) for element in run)
        is_raised = values.get("position", "0").lstrip("0").isdecimal() and _INTEGER.fullmatch(text)
        if values.get("vertAlign") == "superscript" or (is_raised and previous_text[-1:].isdecimal()):
            text = format_superscript(text, previous_text)
        elif values.get("vertAlign") == "subscript":
            text = format_subscript(text)
        for fragment in re.findall(r"\S+(?: +\S+)*|\n|[^\S\n]+", text):
            yield TextRun(fragment, is_code=is_code)
        for element in run:
            if (key := (element.tag.removesuffix("Reference"), element.get("id"))) in self._notes:
                self._note_references[key] = None
                yield TextRun("", notes=("".join(self._notes[key].itertext("t")),))

    def _read_text(self, element: Any, text_boxes: list[Any], *, is_symbol_font: bool) -> str:
        """Return the text of a run's child `element`, and record its fields and text boxes."""
        match element.tag:
            case "t":
                text = element.text or ""
                return text.translate(_SYMBOL_ENCODING | _PRIVATE_SYMBOLS) if is_symbol_font else text
            case "sym":
                code = int(element.get("char"), 16) | _PRIVATE_USE_OFFSET
                if element.get("font") == "Symbol" and code in _PRIVATE_SYMBOLS:
                    return _PRIVATE_SYMBOLS[code]
                if element.get("font") == "Wingdings" and code in _WINGDINGS_SYMBOLS:
                    return _WINGDINGS_SYMBOLS[code]
                return chr(int(element.get("char"), 16))
            case "ruby":
                return "".join(text.text or "" for text in element.iterfind("rubyBase//t"))
            case "fldChar" if element.get("fldCharType") == "begin":
                self._field_codes.append("")
            case "fldChar" if element.get("fldCharType") == "end":
                del self._field_codes[-1:]
            case "instrText" if self._field_codes:
                self._field_codes[-1] += element.text or ""
            case _:
                text_boxes += _find_outermost(element, "txbxContent")
        return _CHARACTERS.get(element.tag, "")


def _format_equation(element: Any) -> str:
    """Return `element`, an Office Math equation without namespaces, in linear notation."""

    def format_child(tag: str) -> str:
        return "".join(map(_format_equation, element.iterfind(tag)))

    def get_property(tag: str, default: str) -> str:
        setting = element.find(f"{element.tag}Pr/{tag}")
        return default if setting is None else setting.get("val", default)

    match element.tag:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "r" if any(flag.get("val", "1") in ("true", "1", "on") for flag in element.iterfind("rPr/vanish")):
            return ""
        case "f":
            previous = element.getprevious()  # A space separates the integer part of a mixed number.
            separator = " " * (previous is not None and "".join(previous.itertext())[-1:].isdecimal())
            return f"{separator}{_parenthesize(format_child('num'))}/{_parenthesize(format_child('den'))}"
        case "sup" | "deg":
            text = "".join(map(_format_equation, element))
            return format_superscript(text, "") if _INTEGER.fullmatch(text) else text and f"^{_parenthesize(text)}"
        case "sub" | "lim":
            text = "".join(map(_format_equation, element))
            return format_subscript(text) if _INTEGER.fullmatch(text) else text and f"_{_parenthesize(text)}"
        case "rad":
            return f"{format_child('deg')}√{_parenthesize(format_child('e'))}"
        case "d":
            content = get_property("sepChr", "|").join(map(_format_equation, element.iterfind("e")))
            return get_property("begChr", "(") + content + get_property("endChr", ")")
        case "nary":
            return f"{get_property('chr', '∫')}{format_child('sub')}{format_child('sup')} {format_child('e')}"
        case "acc":
            return format_child("e") + get_property("chr", "\u0302")
        case "bar":
            return format_child("e") + "\u0305"
        case "func":
            return f"{format_child('fName')} {format_child('e')}"
        case "mr":
            return ", ".join(map(_format_equation, element.iterfind("e")))
        case "m" | "eqArr":
            return "; ".join(filter(None, map(_format_equation, element)))
    return "".join(map(_format_equation, element))


def _parenthesize(text: str) -> str:
    return text if _ATOM.fullmatch(text) else f"({text})"


def _find_outermost(parent: Any, tag: str) -> Iterator[Any]:
    for element in parent:
        if element.tag == tag:
            yield element
        elif element.tag not in _SKIPPED_TAGS:
            yield from _find_outermost(element, tag)


def _get_value(parent: Any, path: str) -> str | None:
    element = parent.find(path)
    return None if element is None else element.get("val")


def _get_inherited_value(sources: list[Any], path: str) -> str | None:
    return next(filter(None, (_get_value(source, path) for source in sources)), None)
