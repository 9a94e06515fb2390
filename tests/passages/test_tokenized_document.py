from edusim.passages.tokenized_document import deobfuscate_text


def test_hyphen_at_a_line_end_is_kept_only_in_a_compound():
    text, offsets = deobfuscate_text("ﬁrst well-\nknown exam-\n ple")
    assert text == "first well-known example"
    assert offsets[[0, 1, 2, -1]].tolist() == [0, 0, 1, 26]
