"""The reader of each kind of file, and reading files and folders from Python."""

import os
import warnings
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
from pydantic import ValidationError

from truegauge.detectors.errors import InputError, explain
from truegauge.readers.buoy import read_fixes
from truegauge.readers.dam import read_dam, read_loads
from truegauge.readers.folders import files_in
from truegauge.readers.namesakes import refuse_namesakes
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import stacked
from truegauge.readers.registers import read_moorings, read_register, read_service
from truegauge.readers.table import Table
from truegauge.readers.weather import read_weather

MOST_LISTED = 100  # pandas copies `attrs` with every operation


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
    """Read a file, or the files in a folder, as the command line would.

    Args:
        path: A file or a folder.
        kind: dam, loads, register, buoy, weather, moorings or service.
        **options: The reading options, such as `timezone="+08:00"` or `map={"value": "Level"}`.

    Returns:
        A table that the checks take as it is: for a dam, point, time, value, dry and unit. Times are instants, shown
        in `timezone`. Its `attrs` give `set_aside`, the first rows that gave no reading, and `not_read`, the columns
        and sheets that gave none. What the command line would remark on a file is a warning.

    Raises:
        InputError: With the file, the line and the option that would settle it.
    """
    if kind not in READERS:
        raise InputError(f"{kind!r} is no kind of file. Give one of: {', '.join(READERS)}.")
    try:
        chosen = ReadOptions(**options)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    tables = {file: READERS[kind](file, chosen) for file in files_in([Path(path).expanduser()])}
    if kind == "dam":
        refuse_namesakes(tables)
    for file, table in tables.items():
        for note in table.layout.notes:
            warnings.warn(f"{file}: {note}", stacklevel=2)
    rows = stacked([table.rows for table in tables.values()])
    places = ["sheet", "file_line" if kind == "register" else "line", "text", "other_time"]
    rows = rows.drop(columns=places, errors="ignore")
    for column in rows.select_dtypes("datetime").columns:
        rows[column] = rows[column].dt.tz_localize("UTC").dt.tz_convert(chosen.zone)
    rows.attrs = {
        "set_aside": [
            {"file": str(file), **row}
            for file, table in tables.items()
            if len(table.set_aside)
            for row in table.set_aside[:MOST_LISTED].to_dict("records")
        ][:MOST_LISTED],
        "not_read": {column: why for table in tables.values() for column, why in table.layout.ignored.items()},
    }
    return rows
