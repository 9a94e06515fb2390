"""A document's words and sentences as arrays, for passage alignment."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from edusim.errors import InputError
from edusim.text.lexicon import combine_hashes, hash_strings, load_bundled_lexicon
from edusim.text.sentences import split_sentences
from edusim.text.stemmer import stem_word
from edusim.text.tokenizer import find_cluster_interiors, is_content_word, is_punctuation, normalize_word
from edusim.types import BoolArray, IntArray, Span, UInt64Array, make_span

MAX_CHARACTERS = 30_000_000
MAX_SENTENCES = 300_000
MAX_SENTENCE_WORDS = 60

_HOMOGLYPHS = str.maketrans(
    "аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТХУІЈЅԚԜαορνιυκχϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡıօսհ‐‑",
    "aeopcyxijsdhqwlkABEKMHOPCTXYIJSQWaopviukxcjABEZHIKMNOPTYXagiouh--",
) | str.maketrans({"æ": "ae", "œ": "oe", "Æ": "AE", "Œ": "OE"})
_NON_ASCII = re.compile(r"[^\0-\x7f]")
_HYPHENATED_LINE_BREAK = re.compile(
    r"(?<![A-Za-z])([A-Za-z]++)( ?[-\xad][ \t]*+[\r\n\f]\s{0,40}+)(?=([a-z]++|[A-Z]{2,}+))"
)
_IN_PARAGRAPH = r"(?!\n[ \t\r]*\n)"
_QUOTATION = re.compile(
    rf"""„[^„“]{{1,5000}}+“ | “(?:{_IN_PARAGRAPH}[^“”])*+” | «[^«»]*+»
    | (?<![\w.,!?])"(?:{_IN_PARAGRAPH}[^"])*+"
    | (?<!\S)[‘'](?:{_IN_PARAGRAPH}(?:[^‘’']|\b[’']\b))*+[’'](?!\w) | ^[ ]{{0,3}}>.*""",
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class TokenizedDocument:
    """The words of a document, without punctuation.

    Word `i` is `text[start_offsets[i] : end_offsets[i]]`. `normalized_words[i]` is its deobfuscated token, which is
    empty if the word is masked. Sentence `j` is the words from `sentence_bounds[j]` up to `sentence_bounds[j + 1]`;
    a very long sentence is split into equal chunks.
    """

    text: str
    normalized_words: list[str]
    start_offsets: IntArray
    end_offsets: IntArray
    sentence_bounds: IntArray
    stem_hashes: UInt64Array
    is_content: BoolArray
    _ngram_indexes: dict[int, tuple[UInt64Array, IntArray]] = field(default_factory=dict, init=False)

    @classmethod
    def from_text(cls, text: str, name: str) -> TokenizedDocument:
        """Validate and tokenize `text`. Error messages refer to it as `name`."""
        if not isinstance(text, str):
            raise InputError(f"{name} is {type(text).__name__}, not a string. Pass the document's text as a string.")
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{name} has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}. Split it.")
        plain_text, offsets = deobfuscate_text(text)
        tokens, starts, ends, bounds = list[str](), list[int](), list[int](), [0]
        for sentence in split_sentences(plain_text):
            words = [word for word in sentence if _normalize_token(word.text)]
            tokens += [_normalize_token(word.text) for word in words]
            starts += [word.start for word in words]
            ends += [word.end - 1 for word in words]
            chunk_count = -(-len(words) // MAX_SENTENCE_WORDS)
            bounds += [len(tokens) - len(words) * index // chunk_count for index in reversed(range(chunk_count))]
            if len(bounds) > MAX_SENTENCES + 1:
                raise InputError(f"{name} is over the limit of {MAX_SENTENCES:,} sentences. Split it.")
        if not tokens:
            raise InputError(f"{name} has no words. Provide a document with at least one word.")
        hashes, is_content = (
            np.fromiter(map(_hash_stem, tokens), np.uint64),
            np.fromiter(map(_is_content, tokens), bool),
        )
        return cls(text, tokens, offsets[starts], offsets[ends] + 1, np.array(bounds), hashes, is_content)

    def __len__(self) -> int:
        return len(self.normalized_words)

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_bounds) - 1

    @functools.cached_property
    def cluster_interiors(self) -> set[int]:
        """The offsets of `text` that lie inside a grapheme cluster."""
        return find_cluster_interiors(self.text)

    @functools.cached_property
    def is_quoted(self) -> BoolArray:
        """The mask of the words in quotation marks or in a block quotation."""
        return self.build_word_mask(make_span(self.text, *match.span()) for match in _QUOTATION.finditer(self.text))

    def get_sentence_slice(self, index: int) -> slice:
        return slice(*self.sentence_bounds[index : index + 2].tolist())

    def get_sentence_bounds(self, words: slice) -> IntArray:
        """Return the start of `words`, the sentence boundaries inside it, and its stop."""
        start, stop, _ = words.indices(len(self))
        inner = slice(self.sentence_bounds.searchsorted(start, "right"), self.sentence_bounds.searchsorted(stop))
        return np.concatenate([[start], self.sentence_bounds[inner], [stop]])

    def get_sentence_words(self, words: slice = slice(None)) -> list[list[str]]:
        """Return the unmasked tokens of each sentence, clipped to `words`."""
        bounds = itertools.pairwise(self.get_sentence_bounds(words).tolist())
        return [list(filter(None, self.normalized_words[start:stop])) for start, stop in bounds]

    def get_unmasked(self, words: slice) -> BoolArray:
        """Return whether each of `words` is unmasked."""
        return np.fromiter(map(bool, self.normalized_words[words]), bool)

    def get_sentence_text(self, index: int) -> str:
        """Return the deobfuscated text of sentence `index`, with its final punctuation."""
        start, stop = self.sentence_bounds[index : index + 2]
        end = self.end_offsets[stop - 1]
        punctuation = "".join(self.text[end : self.start_offsets[stop] if stop < len(self) else None][:3].split()[:1])
        return " ".join(deobfuscate_text(self.text[self.start_offsets[start] : end] + punctuation)[0].split())

    def hash_ngrams(self, order: int, words: slice = slice(None)) -> UInt64Array:
        """Return the hash of each n-gram of `order` stems in `words`."""
        hashes = self.stem_hashes[words]
        count = max(0, len(hashes) - order + 1)
        return combine_hashes([hashes[index : index + count] for index in range(order)])

    def find_ngrams(self, order: int, hashes: UInt64Array) -> tuple[IntArray, IntArray]:
        """Return the index in `hashes` and the word position of each occurrence of these n-grams of `order` stems."""
        if order not in self._ngram_indexes:
            ngrams = self.hash_ngrams(order)
            self._ngram_indexes[order] = np.sort(ngrams), np.argsort(ngrams)
        sorted_ngrams, positions = self._ngram_indexes[order]
        starts, stops = sorted_ngrams.searchsorted(hashes), sorted_ngrams.searchsorted(hashes, "right")
        indices = np.arange(len(hashes)).repeat(stops - starts)
        return indices, positions[starts[indices] + np.arange(len(indices)) - indices.searchsorted(indices)]

    def match_ngrams(self, order: int, words: slice, target: TokenizedDocument, target_words: slice) -> BoolArray:
        """Return the mask of the `words` that are in an n-gram of `order` stems that `target_words` also contain."""
        is_start = np.isin(self.hash_ngrams(order, words), target.hash_ngrams(order, target_words))
        return np.convolve(is_start, np.ones(order)) > 0 if len(is_start) else np.zeros_like(self.is_content[words])

    def find_word_slice(self, span: Span) -> slice:
        """Return the slice of the words that lie entirely inside `span`."""
        start, stop = self.start_offsets.searchsorted(span.start), self.end_offsets.searchsorted(span.end, "right")
        return slice(int(start), int(max(start, stop)))

    def build_word_mask(self, spans: Iterable[Span]) -> BoolArray:
        """Return the mask of the words inside any of `spans`."""
        mask = np.zeros(len(self), bool)
        for span in spans:
            mask[self.find_word_slice(span)] = True
        return mask

    def mask_words(self, mask: BoolArray, seed: int) -> TokenizedDocument:
        """Return a copy whose words in `mask` have random hashes from `seed`, so that they match no other word."""
        random_hashes = np.random.default_rng(seed).integers(2**64, size=len(self), dtype=np.uint64)
        hashes = np.where(mask, random_hashes, self.stem_hashes)
        tokens = ["" if is_masked else token for token, is_masked in zip(self.normalized_words, mask, strict=True)]
        return replace(self, normalized_words=tokens, stem_hashes=hashes, is_content=self.is_content | mask)


def deobfuscate_text(text: str) -> tuple[str, IntArray]:
    """Remove homoglyphs, accents, invisible characters and line-end hyphenation from `text`.

    Return the result, and the offset in `text` of each of its characters.
    """
    text, offsets = _substitute_group(
        text, np.arange(len(text)), _NON_ASCII, 0, lambda match: _fold_character(match[0])
    )
    text, offsets = _substitute_group(text, offsets, _HYPHENATED_LINE_BREAK, 2, _resolve_hyphenation)
    return _substitute_group(text, offsets, re.compile("\xad"), 0, lambda match: "")


def join_lines(text: str) -> str:
    """Replace the line breaks of `text` with spaces, and rejoin the words that are hyphenated across them."""
    return _HYPHENATED_LINE_BREAK.sub(lambda match: match[1] + _resolve_hyphenation(match), text).replace("\n", " ")


@functools.cache
def _fold_character(character: str) -> str:
    """Decompose `character` into Latin letters without marks. Soft hyphens remain for `_resolve_hyphenation`."""
    decomposed = unicodedata.normalize("NFKD", character.translate(_HOMOGLYPHS)).translate(_HOMOGLYPHS)
    return "".join(char for char in decomposed if char == "\xad" or unicodedata.category(char) not in ("Mn", "Cf"))


def _resolve_hyphenation(match: re.Match[str]) -> str:
    """Return the replacement of a hyphen and line break. A dash remains, as does the hyphen of "well-known"."""
    head, tail, has_word = match[1].lower(), match[3].lower(), load_bundled_lexicon().has_word
    if "\xad" in match[2] or has_word(head + tail):
        return ""
    if match[2][0] == " " or (not match[1].isupper() and match[3].isupper()):
        return match[2]
    return "-" if has_word(head) and has_word(tail) else ""


def _substitute_group(
    text: str, offsets: IntArray, pattern: re.Pattern[str], group: int, get_replacement: Callable[[re.Match[str]], str]
) -> tuple[str, IntArray]:
    """Replace `group` in each match of `pattern`, and keep `offsets` aligned with the characters of `text`."""
    chunks, end, repeat_counts = [], 0, np.ones(len(text), np.int64)
    for match in pattern.finditer(text):
        start, replacement = match.start(group), get_replacement(match)
        chunks += [text[end:start], replacement]
        end = match.end(group)
        if replacement != match[group]:
            repeat_counts[start:end] = 0
            repeat_counts[start] = len(replacement)
    return "".join([*chunks, text[end:]]), offsets.repeat(repeat_counts)


@functools.lru_cache(maxsize=1 << 16)
def _normalize_token(word: str) -> str:
    """Return the normalized `word`, or an empty string for punctuation and for the target of a Markdown link."""
    return "" if is_punctuation(word) or word.startswith("](") else normalize_word(word).strip("_")


@functools.lru_cache(maxsize=1 << 16)
def _hash_stem(token: str) -> int:
    return int(hash_strings([stem_word(token)])[0])


_is_content = functools.lru_cache(maxsize=1 << 16)(is_content_word)
