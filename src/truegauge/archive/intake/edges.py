"""The first and last rows of a file, which may be right only in the light of what the archive holds."""

from dataclasses import replace

import pandas as pd

from truegauge.archive.series import Series
from truegauge.archive.store import Archive
from truegauge.readers.table import Table


def mended(archive: Archive, series: Series, table: Table) -> Table:
    return _without_cut_line(archive, series, _with_repeated_hour_placed(archive, series, table))


def _with_repeated_hour_placed(archive: Archive, series: Series, table: Table) -> Table:
    """A file that starts within the hour that autumn repeats cannot say which pass it is in. Earlier readings can."""
    rows = table.rows
    if "other_time" not in rows or (doubtful := rows[rows["other_time"].notna()]).empty:
        return table
    at_guess, at_other = (_held_at(archive, series, doubtful, time) for time in ("time", "other_time"))
    free = ~doubtful.index.isin(at_other.index)
    taken = doubtful.index.isin(at_guess.index)
    given, given_at_other = (doubtful.index.isin(held.index[held["equal"]]) for held in (at_guess, at_other))
    # The rows of one pass move together.
    if given_at_other.sum() > given.sum() or (taken & ~given & free).sum() > given.sum():
        return replace(table, rows=rows.assign(time=rows["other_time"].fillna(rows["time"])))
    return table


def _without_cut_line(archive: Archive, series: Series, table: Table) -> Table:
    """Set aside a last line that has no line end, if it gives only the first digits of a reading that is held."""
    for sheet in table.layout.sheets:
        if sheet.unfinished_line is None:
            continue
        last = (table.rows["line"] == sheet.unfinished_line) & (table.rows["sheet"] == sheet.sheet)
        held = _held_at(archive, series, table.rows[last], "time")
        if held["cut"][~held["equal"].groupby(level=0).transform("any")].any() and not last.all():
            reason = "the last line is cut short, and an earlier version of the file gave it whole"
            aside = pd.DataFrame({"sheet": [sheet.sheet], "line": sheet.unfinished_line, "reason": reason, "text": ""})
            table = replace(table, rows=table.rows[~last], set_aside=pd.concat([table.set_aside, aside]))
    return table


def _held_at(archive: Archive, series: Series, rows: pd.DataFrame, time: str) -> pd.DataFrame:
    """The current readings at the rows' times, by the rows' index: whether each is `equal`, or the row is it `cut`."""
    if rows.empty:
        return pd.DataFrame({"equal": [], "cut": []}, dtype=bool)
    equal = " AND ".join(f"a.{column} IS NOT DISTINCT FROM r.{column}" for column in series.measured)
    begins = r"coalesce(starts_with(r.{0}::VARCHAR, regexp_replace(a.{0}::VARCHAR, '\.0$', '')), a.{0} IS NULL)"
    cut = " AND ".join(map(begins.format, series.measured))
    with archive.holding("asked", rows[[series.name, *series.measured]].assign(time=rows[time], row=rows.index)):
        return archive.frame(f"""
            SELECT a.row, {equal} AS equal, {cut} AS cut
            FROM {series.table} r ANTI JOIN superseded USING (reading_id) JOIN asked a USING ({series.name}, time)
        """).set_index("row")
