"""What the archive holds of each name on each day, without going through the readings of earlier runs."""

import pandas as pd

from truegauge.archive.inputs import DAY_OF_TIME
from truegauge.archive.series import DAM_READINGS, Series
from truegauge.archive.store import Archive

WORTH_SUMMING = 3  # readings of a name in a day; with fewer, their sums are no quicker to read than they are


def calendar_of(archive: Archive, series: Series) -> pd.DataFrame:
    """For each `name`, `mmsi` and `day`, in that order: the number of current `readings`, and a `digest` of them.

    Raw readings are only ever added, so the table `calendar` sums up each of them once. Those that are superseded are
    taken out again here, which a digest by XOR allows.
    """
    keys = f"{series.name}, {'mmsi' if 'mmsi' in series.labels else 'NULL'}, {DAY_OF_TIME}"
    kept = f"FROM calendar WHERE role = '{series.role}'"
    unsummed = f"FROM {series.table} WHERE reading_id > {{}}".format
    last = f"SELECT coalesce(max(last_reading), 0) {kept}"
    new = unsummed(archive.value(last))
    if archive.value(f"SELECT count(*) > {WORTH_SUMMING} * approx_count_distinct(hash({keys})) {new}"):
        sums = "count(*), bit_xor(hash(reading_id)), max(reading_id)"
        archive.execute(f"INSERT INTO calendar SELECT '{series.role}', {keys}, {sums} {new} GROUP BY ALL ORDER BY ALL")
    parts = [
        f"SELECT name, mmsi, day, readings, digest {kept}",
        f"SELECT {keys}, 1, hash(reading_id) {unsummed(archive.value(last))}",
        f"SELECT {keys}, -1, hash(reading_id) FROM {series.table} SEMI JOIN superseded USING (reading_id)",
    ]
    if series is DAM_READINGS:
        corrected = "dam_corrected ANTI JOIN superseded USING (reading_id)"
        parts.append(f"SELECT {keys}, 0, hash(reading_id, corrected) FROM {corrected}")
    return archive.frame(f"""
        SELECT name, mmsi, day, sum(readings)::BIGINT AS readings, bit_xor(digest) AS digest
        FROM ({" UNION ALL ".join(parts)}) GROUP BY ALL HAVING sum(readings) > 0 ORDER BY name, mmsi, day""")
