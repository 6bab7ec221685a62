"""Names and other short texts, in one spelling and as pandas holds them."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from truegauge.readers.sheet import Cells, distinct


@lru_cache(maxsize=2**12)
def tidy_name(text: str) -> str:
    """One spelling for each name, less the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?='*[-=+@])", "", " ".join(unicodedata.normalize("NFC", text).split()))


def tidy_mmsi(text: str) -> str:
    """Nine digits, of which a spreadsheet may have dropped the zeros in front. Empty for anything else."""
    digits = re.sub(r"\s|\.0$", "", text)
    return digits.zfill(9) if re.fullmatch(r"\d{7,9}", digits) else ""


def categories_of(cells: Cells, spell: Callable[[str], str] = tidy_name) -> pd.Categorical:
    codes, texts = distinct(cells)
    spelt = [spell(text) for text in texts.to_pylist()]
    places = {text: place for place, text in enumerate(sorted({*spelt} - {""}))}
    recoded = np.array([*(places.get(text, -1) for text in spelt), -1], np.min_scalar_type(-len(places) - 2))
    return from_codes(recoded[codes], tuple(places))


def repeated(name: str, count: int) -> pd.Categorical:
    return from_codes(np.zeros(count, np.int8), (name,))


def from_codes(codes: np.ndarray, texts: tuple[str, ...]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=_categories(texts), validate=False)


@lru_cache(maxsize=64)  # the files of a folder share their names and units, and making these is slow
def _categories(texts: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(texts, dtype="str"))


def as_text(cells: Cells | pa.Array) -> pd.api.extensions.ExtensionArray:
    return pd.array(cells.cast(pa.large_string()), dtype="str")
