"""Tweets (Gimpel et al. 2011) tagged by 177 crowd workers (Hovy et al. 2014), tested on the Penn Treebank."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import AUTHORS_DATA, GITHUB, Source
from softcrowd.items import TOKENS
from softcrowd.task import Task

CLASSES = ["ADJ", "ADP", "ADV", "CONJ", "DET", "NOUN", "NUM", "PRON", "PRT", ".", "VERB", "X"]
_NLTK = f"{GITHUB}/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages"
SOURCES = (
    Source(
        "gimpel_crowdsourced-tf.tsv",
        "5cbf346f9910cc1109eb0e8585ffca9424916e275f0cb5a773d0ae19126f0ae2",
        (f"{AUTHORS_DATA}/POS/gimpel_crowdsourced-tf.tsv",),
    ),
    Source(
        "dh.xlsx",
        "01ca97636fab27d6af89797fd60108a5f25dc1dbd0e9982e10f77c38fe827154",
        (f"{AUTHORS_DATA}/POS/dh.xlsx",),
    ),
    Source(
        "treebank.zip",
        "9da92d76c3666cfb6cddeaed0f7e86b344cce0f0928a286d439e555f19c37399",
        (f"{_NLTK}/corpora/treebank.zip",),
    ),
    Source(
        "universal_tagset.zip",
        "d490e1ae8f5625dcdfdda04be15c22a2aade8c2561a36a61edcdf0c7d6aa8352",
        (f"{_NLTK}/taggers/universal_tagset.zip",),
    ),
)
_LEAF = re.compile(r"\(([^\s()]+) ([^\s()]+)\)")
_Row = tuple[str, str, str | None, str, str]


def load(files: Mapping[str, str], *, keep_traces: bool = True) -> Task:
    lines = Path(files["gimpel_crowdsourced-tf.tsv"]).read_text(encoding="utf-8").split("\n")
    tokens = [line.split("\t") for line in lines if line.strip()]
    rows: list[_Row] = []
    votes = []
    # Words come from the TSV: the workbook lost those that start with "=".
    for number, (token, (split, tweet)) in enumerate(zip(tokens, _places(files["dh.xlsx"], len(tokens)), strict=True)):
        _, word, given, gold = token
        rows.append((str(number), split, gold, word, f"{split}-{tweet}"))
        votes += [(str(number), str(who), tag) for who, tag in enumerate(given.split(",")) if tag]
    rows += _treebank(files["treebank.zip"], files["universal_tagset.zip"], keep_traces)
    items = pd.DataFrame(rows, columns=["item", "split", "gold", "word", "sentence"])
    return Task(TOKENS, CLASSES, items, pd.DataFrame(votes, columns=["item", "annotator", "label"]))


def _places(workbook: str, count: int) -> list[tuple[str, int]]:
    """The split and tweet of each token. The workbook's first rows line up with the TSV."""
    import openpyxl

    with closing(openpyxl.load_workbook(workbook, read_only=True)) as book:
        rows = islice(book.worksheets[0].iter_rows(min_row=2, max_col=3, values_only=True), count)
        return [({"trn": "train", "dev": "validation"}[part], tweet) for _, part, tweet in rows]


def _treebank(corpus: str, tagset: str, keep_traces: bool) -> Iterator[_Row]:
    with ZipFile(tagset) as archive:
        lines = archive.read("universal_tagset/en-ptb.map").decode().splitlines()
    universal = dict(line.split("\t") for line in lines)
    with ZipFile(corpus) as archive:
        articles = sorted(name for name in archive.namelist() if re.search(r"combined/wsj_\d+\.mrg$", name))
        trees = [t for name in articles for t in re.split(r"(?m)^\(", archive.read(name).decode())[1:]]
    for number, tree in enumerate(trees):
        for place, (tag, word) in enumerate(_LEAF.findall(tree)):
            if keep_traces or tag != "-NONE-":
                yield f"wsj-{number}-{place}", "test", universal.get(tag, "X"), word, f"wsj-{number}"


DATASET = Dataset(TOKENS, load, SOURCES, options={"keep_traces": True})
