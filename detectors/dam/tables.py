"""The columns and types of the dam check's stage tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from truegauge.detectors.tables import typed_table

TABLES = {
    "distances": {
        "point": "str", "other": "str",
        "absolute": "float64", "increment": "float64", "growth_rate": "float64", "comprehensive": "float64",
    },
    "weights": {"distance": "str", "weight": "float64"},
    "silhouettes": {"c": "int64", "silhouette": "float64", "chosen": "bool"},
    "memberships": {"point": "str", "zone": "int64", "membership": "float64"},
    "zones": {"point": "str", "line": "str", "zone": "int64", "membership": "float64", "unit": "str"},
    "witnesses": {"point": "str", "witness": "str", "gain": "float64", "correlation": "float64", "twin": "bool"},
    "reachability": {
        "row": "int64", "position": "int64",
        "own": "float64", "corrected": "float64", "reachability": "float64", "candidate": "bool",
    },
    "lof": {"row": "int64", "lof": "float64", "confirmed": "bool"},
    "verdicts": {"row": "int64", "verdict": "str", "witnesses": "str"},
}  # fmt: skip


def table_of(name: str, records: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """The stage table `name`, from a tuple for each row."""
    return typed_table(TABLES[name], zip(*records, strict=True))
