"""Compare the error rates of the language check and two libraries: `language_check.py DATA_DIRECTORY [SEED]`.

It requires py3langid, pycld2 and the message catalogs in /usr/share/locale.
"""

import gettext
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

import py3langid
import pycld2
from tables import print_table

from edusim.text.language import find_unsupported_sentences
from edusim.text.lexicon import load_bundled_lexicon

LATIN_SCRIPT_LANGUAGES = "cs da de es fi fr hu id it nl pl pt ro sv tr vi".split()
DOMAINS = "apt bash coreutils dpkg git glib20 gtk30 gtk30-properties PackageKit shadow".split()
SAMPLE_SIZE = 1000
MAX_SHORT_WORD_COUNT = 4
PLAIN_MESSAGE = re.compile(r"[^\W\d_]+(?:[ ,'’-]+[^\W\d_]+)+[.?!]?")


def load_messages() -> list[tuple[str, str]]:
    """Return English interface messages of at least two words, each with one translation."""
    messages = []
    for language in LATIN_SCRIPT_LANGUAGES:
        for domain in DOMAINS:
            catalog = getattr(
                gettext.translation(domain, "/usr/share/locale", [language], fallback=True), "_catalog", {}
            )
            messages += [
                (english, translation)
                for english, translation in catalog.items()
                if isinstance(english, str)
                and english.lower() != translation.lower()
                and all(" " in text and PLAIN_MESSAGE.fullmatch(text) for text in (english, translation))
            ]
    return messages


def load_samples(directory: Path, seed: int) -> dict[str, list[str]]:
    """Map each sample's name, which starts with "English" or "foreign", to its texts."""
    texts = {}
    for name, messages in zip(("English", "foreign"), zip(*load_messages(), strict=True), strict=True):
        texts[f"{name} messages, 2 to 4 words"] = {
            text for text in messages if len(text.split()) <= MAX_SHORT_WORD_COUNT
        }
        texts[f"{name} messages, longer"] = {text for text in messages if len(text.split()) > MAX_SHORT_WORD_COUNT}
    wikipedia = {line.split("\t")[1] for line in (directory / "paws/dev.tsv").read_text("utf-8").splitlines()[1:]}
    texts["English Wikipedia"] = {text for text in wikipedia if text.isascii()}
    texts["English Wikipedia, with accents"] = {text for text in wikipedia if re.search("[à-ž]", text)}
    rng = random.Random(seed)
    return {name: rng.sample(sorted(texts[name]), min(SAMPLE_SIZE, len(texts[name]))) for name in sorted(texts)}


def is_foreign_to_cld2(text: str) -> bool:
    is_reliable, _, languages = pycld2.detect(text, isPlainText=True)
    return is_reliable and languages[0][1] != "en"


def is_foreign_to_langid(text: str, min_margin: float) -> bool:
    """Return whether the best language's log probability exceeds that of English by `min_margin`."""
    scores = dict(py3langid.rank(text))
    return max(scores.values()) - scores["en"] > min_margin


DETECTORS: dict[str, Callable[[str], bool]] = {
    "edusim": lambda text: bool(find_unsupported_sentences(text, load_bundled_lexicon())),
    "pycld2": is_foreign_to_cld2,
    "py3langid": lambda text: is_foreign_to_langid(text, 0),
    "py3langid, margin 10": lambda text: is_foreign_to_langid(text, 10),
    "py3langid, margin 20": lambda text: is_foreign_to_langid(text, 20),
}


def main(directory: str, seed: str = "0") -> None:
    rows = (
        [
            name,
            len(texts),
            *(
                sum(is_foreign(text) != name.startswith("foreign") for text in texts) / len(texts)
                for is_foreign in DETECTORS.values()
            ),
        ]
        for name, texts in load_samples(Path(directory), int(seed)).items()
    )
    print_table(["errors on", "texts", *DETECTORS], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
