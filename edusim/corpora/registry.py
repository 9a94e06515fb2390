"""The registry of named corpora: credit, licence terms, URLs and local paths."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from edusim.corpora.archives import atomic_directory, extract_archive, extract_to_cache, is_archive
from edusim.errors import InputError
from edusim.storage.files import get_cache_directory


@dataclass(frozen=True, slots=True)
class Corpus:
    """A named corpus. `files` maps each URL to its SHA-256, or None if unknown; archives are extracted."""

    description: str
    credit: str
    terms: str
    files: dict[str, str | None] = field(default_factory=dict)
    has_pairs: bool = False
    has_incomplete_rows: bool = False


_RAW = "https://raw.githubusercontent.com"
_MIRROR = f"{_RAW}/wasiahmad/paraphrase_identification/88b208d0d094ab945d2401d9393531be1fec0076/dataset"
_PAN = f"{_MIRROR}/mt-metrics-paraphrase-corpus"
_MRPC = f"{_MIRROR}/msr-paraphrase-corpus"
_PAWS = (
    "https://huggingface.co/datasets/google-research-datasets/paws"
    "/resolve/161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final"
)
_SCIDTB = f"{_RAW}/disrpt/sharedtask2023/944b8c26264be60cd2d07e9ebd3adaf427540872/data/eng.dep.scidtb"
_SCIDTB_FILES = [f"eng.dep.scidtb_{split}.{kind}" for split in ("train", "dev", "test") for kind in ("conllu", "tok")]
_PAN13 = "https://zenodo.org/records/3715980/files/pan13-text-alignment-test-and-training.zip"
_CONVLAB = f"{_RAW}/ConvLab/ConvLab-3/59fe66c5fb317dc882331f4fd75edb8dcf4e72ef"
_MQM_TEST_SETS = ("newstest2020", "newstest2021", "ted", "generalMT2022", "generalMT2023")
_BIBLE_VERSIONS = ("bsb", "webp", "fbv", "oebus", "BBE", "ULB", "tcent")


def _list_github_files(repository: str, commit: str, *paths: str) -> dict[str, str | None]:
    return {f"{_RAW}/{repository}/{commit}/{path}": None for path in paths}


CORPORA = {
    "pan": Corpus(
        "13,000 pairs: was one rewritten from the other?",
        "Madnani, Tetreault and Chodorow 2012, from PAN-PC-10",
        "not stated in its files",
        {
            f"{_PAN}/pan-train_s1.txt": "54ef460faf131d6103f643f72685c73b7224166262fe49878a3e05eac320c56a",
            f"{_PAN}/pan-train_s2.txt": "d9dd71013c93b939335103244444dde92efa954a8ed586b89c70e17513ef6c78",
            f"{_PAN}/pan-train.labels": "eefa9cd554bc9ea6d14d0fffb8eb73d65cc0577bfba9d56a37646b53ecd628c1",
            f"{_PAN}/pan-test_s1.txt": "b262df54f83bc98eafe4e514b0991ff77a290cfce5c9c63d605d41a60c87ed54",
            f"{_PAN}/pan-test_s2.txt": "0c43bced79b1939ba19aacc46231fcca930d1c506817f97499b42df1d35772d9",
            f"{_PAN}/pan-test.labels": "43afa78b96727e1a02e0c1350e11468d63c11d8aaae46c4f294bc13c64661c0e",
        },
        has_pairs=True,
    ),
    "mrpc": Corpus(
        "5,801 pairs of news sentences",
        "Dolan and Brockett 2005",
        "non-commercial",
        {
            f"{_MRPC}/msr_paraphrase_train.txt": "61a88818ec384d8465297dda1883b469f1b22d442ab90183d13e06233b180591",
            f"{_MRPC}/msr_paraphrase_test.txt": "0360d0d3427a0ae14882e2b3a799df0fab6cb5203d5e8ee481949283da62acb6",
            f"{_MRPC}/Microsoft%20Shared%20Source%20License.htm": (
                "2d84356e4c1d0db09fa338ad7100ac56843c4ddd3d152c34130a6069f9f914c0"
            ),
        },
        has_pairs=True,
    ),
    "paws": Corpus(
        "PAWS-Wiki: pairs of near copies with words swapped",
        "Zhang, Baldridge and He 2019",
        "free use",
        {
            f"{_PAWS}/{split}-00000-of-00001.parquet": sha256
            for split, sha256 in (
                ("train", "8dc9ad3e5f30ad9a86b290fe236d528ef23a5751fec9a35d99cbacf68ba277cf"),
                ("validation", "7760d829453764ba342a6f562809a8ed21c2c3eec3fd9ffa544089f145d42f6d"),
                ("test", "ae342ff12bb84b84b95f468abf5db6cb7c7bd578271299fe9c99be75b8132f4d"),
            )
        },
        has_pairs=True,
    ),
    "qqp": Corpus("pairs of questions", "Quora", "non-commercial", has_pairs=True, has_incomplete_rows=True),
    "snli": Corpus(
        "pairs labelled for entailment",
        "Bowman et al. 2015",
        "CC BY-SA 4.0",
        {"https://nlp.stanford.edu/projects/snli/snli_1.0.zip": None},
    ),
    "gum": Corpus(
        "documents with trees and EDUs",
        "Zeldes 2017 and the GUM annotators",
        "annotations CC BY 4.0, texts as in its LICENSE.txt",
        {"https://github.com/amir-zeldes/gum/archive/72ce5ac14978a324c2fd18d49484e65292cbe316.tar.gz": None},
    ),
    "scidtb": Corpus(
        "scientific abstracts with EDUs",
        "Yang and Li 2018",
        "see its README.md",
        dict.fromkeys(f"{_SCIDTB}/{name}" for name in ("README.md", *_SCIDTB_FILES)),
    ),
    "pan13": Corpus(
        "pairs of documents with their reused passages",
        "Potthast et al. 2013",
        "see its Zenodo record",
        {_PAN13: "82b48527058ee2610e77360ff0d38d28fa54abfa7fa50e34d84673065524d223"},
    ),
    "opensubtitles": Corpus(
        "subtitles, a file for each film",
        "Tiedemann 2009, OPUS",
        "not stated",
        {"https://object.pouta.csc.fi/OPUS-OpenSubtitles/v1/raw/en.zip": None},
    ),
    "dailydialog": Corpus(
        "13,118 everyday dialogues",
        "Li et al. 2017, in ConvLab-3's format",
        "CC BY-NC-SA 4.0",
        {f"{_CONVLAB}/data/unified_datasets/dailydialog/data.zip": None},
    ),
    "mnli": Corpus(
        "MultiNLI: pairs of ten genres labelled for entailment",
        "Williams et al. 2018",
        "OANC terms and CC BY-SA",
        {"https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip": None},
    ),
    "vitaminc": Corpus(
        "claims with evidence before and after a factual edit",
        "Schuster et al. 2021",
        "CC BY-SA 3.0",
        {"https://github.com/TalSchuster/talschuster.github.io/raw/master/static/vitaminc.zip": None},
    ),
    "iterater": Corpus(
        "revisions of Wikipedia, Wikinews and arXiv texts",
        "Du et al. 2022",
        "Apache-2.0",
        _list_github_files("vipulraheja/iterater", "41adc0818356", "dataset/IteraTeR.zip"),
    ),
    "wmt-mqm": Corpus(
        "English translations by systems and people, with error annotations",
        "Freitag et al. 2021",
        "Apache-2.0, news text under its own terms",
        _list_github_files(
            "google/wmt-mqm-human-evaluation",
            "29acd6999aae",
            *(f"{name}/zhen/mqm_{name}_zhen.tsv" for name in _MQM_TEST_SETS),
            "generalMT2023/heen/mqm_generalMT2023_heen.tsv",
        ),
    ),
    "bibles": Corpus(
        "seven modern English Bibles, aligned by verse",
        "eBible",
        "public domain, CC BY and CC BY-SA",
        _list_github_files(
            "BibleNLP/ebible", "2bde52b4c2cf", *(f"corpus/eng-eng{name}.txt" for name in _BIBLE_VERSIONS)
        ),
    ),
    "tatoeba": Corpus(
        "short English sentences that contributors linked",
        "Tatoeba, Tiedemann 2020",
        "CC BY 2.0 FR",
        _list_github_files(
            "Helsinki-NLP/Tatoeba-Challenge", "bd05f087e91e", "data/dev/eng-eng/dev.txt", "data/test/eng-eng/test.txt"
        ),
    ),
    "wikisplit": Corpus(
        "Wikipedia sentences, each split into two",
        "Botha et al. 2018",
        "CC BY-SA 4.0",
        _list_github_files(
            "google-research-datasets/wiki-split", "80f5bddf42d1", "tune.tsv", "validation.tsv", "test.tsv"
        ),
    ),
    "banking77": Corpus(
        "13,083 customer questions in 77 intents",
        "Casanueva et al. 2020",
        "CC BY 4.0",
        _list_github_files(
            "PolyAI-LDN/task-specific-datasets", "57ec275d8078", "banking_data/train.csv", "banking_data/test.csv"
        ),
    ),
    "ragtruth": Corpus(
        "answers and summaries by language models, with their unsupported spans",
        "Niu et al. 2024",
        "MIT, sources under their own terms",
        _list_github_files(
            "ParticleMedia/RAGTruth", "c103204b9ce2", "dataset/response.jsonl", "dataset/source_info.jsonl"
        ),
    ),
    "fool-me-twice": Corpus(
        "claims that people wrote to mislead, with evidence",
        "Eisenschlos et al. 2021",
        "Apache-2.0",
        _list_github_files("google-research/fool-me-twice", "d9db753e5acf", "dataset/train.jsonl"),
    ),
}


def get_corpus(name: str) -> Corpus:
    """Return the entry of `CORPORA` for `name`, or raise InputError if there is none."""
    if name not in CORPORA:
        raise InputError(f'There is no corpus called "{name}". Choose from {", ".join(CORPORA)}.')
    return CORPORA[name]


def find_corpus_path(name: str) -> Path | None:
    """Return the directory or archive of corpus `name` in EDUSIM_DATA, else in the cache, else None."""
    candidates = [_get_download_directory(name)]
    if data_directory := os.environ.get("EDUSIM_DATA"):
        root = Path(data_directory).expanduser()
        candidates = [root / name, *filter(is_archive, sorted(root.glob(f"{name}[.-]*"))), *candidates]
    return next(filter(Path.exists, candidates), None)


def get_corpus_directory(name: str) -> Path:
    """Return the local directory of corpus `name`, extracting an archive into the cache if necessary."""
    corpus = get_corpus(name)
    if (path := find_corpus_path(name)) is None:
        remedy = f"Run `edusim data fetch {name}`" if corpus.files else "Get it from its publisher"
        raise InputError(f"Corpus {name} was not found. {remedy}, or set EDUSIM_DATA to a directory with {name}/.")
    return path if path.is_dir() else extract_to_cache(path)


def fetch_corpus(name: str) -> Path:
    """Return the directory of corpus `name`, downloading it atomically into the cache if it is missing."""
    corpus = get_corpus(name)
    if corpus.files and find_corpus_path(name) is None:
        from edusim.corpora.download import download_file  # Lazy: urllib is slow to import.

        with atomic_directory(_get_download_directory(name)) as staging_directory:
            for url, sha256 in corpus.files.items():
                if is_archive(path := download_file(url, sha256, staging_directory)):
                    extract_archive(path, staging_directory)
                    path.unlink()
    return get_corpus_directory(name)


def _get_download_directory(name: str) -> Path:
    return get_cache_directory() / "corpora" / name
