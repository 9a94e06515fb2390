"""Minimal Word and PDF files."""

import io
import zipfile

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def create_word(body, namespace=TRANSITIONAL, **parts):
    """`body` and each of `parts` (styles, footnotes...) are the XML inside the part's root element."""
    is_strict = namespace == STRICT
    base = (
        "http://purl.oclc.org/ooxml/officeDocument"
        if is_strict
        else "http://schemas.openxmlformats.org/officeDocument/2006"
    )
    declarations = f'xmlns:w="{namespace}" xmlns:m="{base}/math" xmlns:r="{base}/relationships"'

    def create_relationships(targets):
        items = (
            f'<Relationship Id="{kind}" Type="{base}/relationships/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        package = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{package}">{"".join(items)}</Relationships>'

    targets = {name: f"{name}.xml" for name in parts} | {"hyperlink": "https://a.example/"}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("_rels/.rels", create_relationships({"officeDocument": "word/document.xml"}))
        archive.writestr("word/_rels/document.xml.rels", create_relationships(targets))
        for name, content in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {declarations}>{content}</w:{name}>")
    return buffer.getvalue()


def create_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def draw_lines(*lines, y=700):
    return f"BT /F1 10 Tf 12 TL 50 {y} Td {' '.join(f'({line}) Tj T*' for line in lines)} ET "


def create_pdf(*contents):
    """Each of `contents` is a page's content stream. One that starts with "x" claims to be compressed."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(contents)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}/MediaBox[0 0 595 842]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for index, content in enumerate(contents):
        compression = "/Filter/FlateDecode" * content.startswith("x")
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F1 3 0 R>>>>/Contents {5 + 2 * index} 0 R>>",
            f"<</Length {len(content)}{compression}>>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + trailer).encode("cp1252")
