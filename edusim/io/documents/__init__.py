"""One reader for plain text, Markdown, HTML, Word and PDF. The entry point is `reader.read_document`."""
