"""The reader of each kind of file, and reading files and folders from Python."""

import os
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
from pydantic import ValidationError

from truegauge.detectors.errors import InputError, explain
from truegauge.readers.buoy import read_fixes
from truegauge.readers.dam import read_dam, read_loads
from truegauge.readers.folders import files_in
from truegauge.readers.options import ReadOptions
from truegauge.readers.registers import read_moorings, read_register, read_service
from truegauge.readers.table import Table
from truegauge.readers.weather import read_weather


class Reader(Protocol):
    def __call__(self, path: Path, options: ReadOptions, content: bytes | None = None) -> Table: ...


READERS: dict[str, Reader] = {
    "dam": read_dam,
    "loads": read_loads,
    "register": read_register,
    "buoy": read_fixes,
    "weather": read_weather,
    "moorings": read_moorings,
    "service": read_service,
}


def read(path: str | os.PathLike[str], kind: str = "dam", **options: Any) -> pd.DataFrame:
    """Read a file, or the files of a folder, as the command line would."""
    if kind not in READERS:
        raise InputError(f"{kind!r} is no kind of file. Give one of: {', '.join(READERS)}.")
    try:
        chosen = ReadOptions(**options)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    tables = [READERS[kind](file, chosen) for file in files_in([Path(path)])]
    return pd.concat([table.rows for table in tables], ignore_index=True)
