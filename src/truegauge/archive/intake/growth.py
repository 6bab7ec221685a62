"""A large file that has only grown. Its earlier rows need not be compared one by one."""

import pandas as pd

from truegauge.archive.intake.files import Version
from truegauge.archive.intake.origins import Origin
from truegauge.archive.store import Archive

# Below this, comparing every row is as quick.
LARGE = 20_000


def checksum(rows: pd.DataFrame) -> str | None:
    """The last line of a large table, and a hash of its rows."""
    if len(rows) < LARGE or rows["line"].isna().any():
        return None
    return f"{rows['line'].max()} {pd.util.hash_pandas_object(rows, index=False).to_numpy().sum()}"


def unchanged_before(
    archive: Archive, origin: Origin, rows: pd.DataFrame, previous: Version | None
) -> pd.Timestamp | None:
    """The time before which the file gives just what its previous version gave, if it has only gained lines."""
    if not (previous and previous.checksum and previous.is_read_as(origin)):
        return None
    # Whether a withdrawal lasts depends on all the rows.
    if archive.row("FROM standing_withdrawals WHERE first_file_id = $file", file=previous.first_file_id):
        return None
    old = rows["line"] <= int(previous.checksum.split()[0])
    return (
        rows["time"][~old | (rows["time"] == rows["time"].max())].min()
        if checksum(rows[old]) == previous.checksum
        else None
    )
