"""`diff`: the edits between two versions of a document, and which of them change the meaning."""
