import os
import pickle
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from edusim.errors import ModelError
from edusim.syntax.labels import LABELS, POS_TAGS
from edusim.syntax.stanza import StanzaParser

stanza = pytest.importorskip("stanza")

FOX = "The fox chased the hen .".split()
HEN = "The hen left as it rained .".split()
FOX_PHRASES = [("NP", 0, 1), ("NP", 3, 4), ("VP", 2, 4), ("S", 0, 5)]
DOWNLOAD_COMMAND = "python -c \"import stanza; stanza.download('en')\""


def format_tags(tree):
    return " ".join(LABELS[tag] for tag in tree.tags)


def get_phrases(tree):
    return [(LABELS[label], first, last) for label, first, last in tree.get_brackets()]


def to_lists(trees):
    return [[column.tolist() for column in tree] for tree in trees]


def create_pipeline(directory, processors="tokenize,pos,constituency"):
    return stanza.Pipeline(
        "en", str(directory), processors=processors, tokenize_pretokenized=True, download_method=None
    )


def run_python(code, directory):
    environment = {**os.environ, "STANZA_RESOURCES_DIR": str(directory)}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    for owner, name in [(socket, "getaddrinfo"), (socket.socket, "connect")]:
        monkeypatch.setattr(
            owner, name, lambda *_, **__: pytest.fail("stanza opened a network connection, but must run offline")
        )


@pytest.fixture
def parser(stanza_directory, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(stanza_directory))
    return StanzaParser()


def test_parse_returns_tags_phrases_and_heads(parser):
    (tree,) = parser.parse([FOX])
    assert format_tags(tree) == "DT NN VBD DT NN ."
    assert get_phrases(tree) == FOX_PHRASES
    assert tree.compute_governors().tolist() == [1, 2, -1, 4, 2, 2]


def test_trees_are_in_input_order_and_independent_of_batch(parser):
    sentences = [["Hello"], HEN, tuple(FOX)]
    trees = parser.parse(sentences)
    assert [format_tags(tree) for tree in trees] == ["UH", "DT NN VBD IN PRP VBD .", "DT NN VBD DT NN ."]
    assert to_lists(trees) == to_lists(parser.parse([words])[0] for words in sentences)


def test_empty_input_returns_no_trees(parser):
    assert parser.parse([]) == []


@pytest.mark.parametrize(
    "word",
    [*"( ) (a) -LRB- _ # | 🦊 狐 \u200d \x00 don't <PAD> https://example.org/a_(b)?c=d".split(), "x" * 100_000],
    ids=lambda word: ascii(word[:12]),
)
def test_any_word_becomes_exactly_one_leaf(parser, word):
    trees = parser.parse([[word], ["The", word, "chased", word]])
    assert [len(tree.tags) for tree in trees] == [1, 4]
    assert all(tag < len(POS_TAGS) for tree in trees for tag in tree.tags)


def test_newer_treebank_labels_map_to_nearest_known_label(parser):
    sentences = ["Ex farmers visited www.example.org :-D", "Zzz rained .", "The hen house door broke ."]
    web, unknown, compound = parser.parse([sentence.split() for sentence in sentences])
    assert format_tags(web) == "JJ NNS VBD NN SYM"
    assert format_tags(unknown) == "SYM VBD ."  # The tag X is distinct from the phrase label X.
    assert get_phrases(compound)[:2] == [("NX", 1, 2), ("NP", 0, 3)]
    assert compound.compute_governors().tolist() == [3, 2, 3, 4, -1, 4]


def test_tree_may_be_deeper_than_default_recursion_limit(parser):
    limit = sys.getrecursionlimit()
    (tree,) = parser.parse([["help"] * 999 + ["us"]])
    assert format_tags(tree) == "VB " * 999 + "PRP"
    assert sum(last == 999 for _, _, last in tree.get_brackets()) > 1000
    assert sys.getrecursionlimit() == limit


def test_sentence_over_model_length_limit_is_parsed_in_halves(stanza_directory, monkeypatch):
    from stanza.models.common.bert_embedding import TextTooLongError

    pipeline = create_pipeline(stanza_directory)
    tag = pipeline.processors["pos"].process

    def tag_short_document(document):
        if document.num_words > len(FOX):
            raise TextTooLongError(document.num_words, len(FOX), 0, "")
        return tag(document)

    monkeypatch.setattr(pipeline.processors["pos"], "process", tag_short_document)
    (tree,) = StanzaParser(pipeline).parse([FOX * 4])
    assert get_phrases(tree) == [
        (label, a + offset, b + offset) for offset in (0, 6, 12, 18) for label, a, b in FOX_PHRASES
    ]


def test_parse_failure_on_single_word_raises_model_error(stanza_directory, monkeypatch):
    pipeline = create_pipeline(stanza_directory)
    model = pipeline.processors["constituency"]._model
    monkeypatch.setattr(model, "predict", lambda states: (None, [None] * len(states), None))
    with pytest.raises(ModelError, match="no tree for 'The'"):
        StanzaParser(pipeline).parse([FOX])


def test_concurrent_parses_match_serial_parse(parser):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(parser.parse, [[FOX, HEN]] * 8))
    assert list(map(to_lists, results)) == [to_lists(parser.parse([FOX, HEN]))] * 8


def test_used_parser_is_pickled_without_models(parser):
    parser.parse([FOX])
    pickled = pickle.dumps(parser)
    assert len(pickled) < 200
    assert get_phrases(pickle.loads(pickled).parse([FOX])[0]) == FOX_PHRASES


def test_stanza_is_imported_lazily_and_prints_nothing(stanza_directory):
    result = run_python(
        "import sys; from edusim.syntax.stanza import StanzaParser; parser = StanzaParser();"
        f"print('stanza' in sys.modules, parser.parse([{FOX}])[0].compute_governors().tolist())",
        stanza_directory,
    )
    assert (result.stdout, result.stderr) == ("False [1, 2, -1, 4, 2, 2]\n", "")


def test_custom_pipeline_needs_no_resources_directory(stanza_directory, tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    assert get_phrases(StanzaParser(create_pipeline(stanza_directory)).parse([FOX])[0]) == FOX_PHRASES


def test_pipeline_without_constituency_is_rejected(stanza_directory):
    with pytest.raises(ModelError, match="has no constituency processor"):
        StanzaParser(create_pipeline(stanza_directory, "tokenize,pos"))


def test_pipeline_that_tokenizes_is_rejected(stanza_directory):
    pipeline = create_pipeline(stanza_directory)
    del pipeline.processors["tokenize"].config["pretokenized"]  # The directory has no tokenizer to load.
    with pytest.raises(ModelError, match="tokenize_pretokenized=True"):
        StanzaParser(pipeline)


def test_missing_package_error_includes_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(ModelError) as caught:
        StanzaParser().parse([FOX])
    assert str(caught.value).endswith('in the edusim checkout: pip install ".[stanza]"')


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda directory: shutil.rmtree(directory / "en"),
        lambda directory: shutil.rmtree(directory / "en" / "pretrain"),
        lambda directory: (directory / "resources.json").write_text("{}"),
        lambda directory: (directory / "en" / "constituency" / "tiny.pt").write_bytes(b""),
    ],
    ids=["no directory", "no English", "no vectors", "empty index", "empty model"],
)
def test_missing_models_error_includes_download_command(stanza_directory, tmp_path, monkeypatch, damage):
    directory = shutil.copytree(stanza_directory, tmp_path / "resources")
    damage(directory)
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(directory))
    with pytest.raises(ModelError) as caught:
        StanzaParser().parse([FOX])
    assert str(caught.value).startswith(f"{directory}: ")
    assert str(caught.value).endswith(DOWNLOAD_COMMAND)
