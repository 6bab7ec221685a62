"""The days on which a buoy has fixes, and whether their weather has been fetched."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from truegauge.archive.store import Archive

# Open-Meteo gives a forecast model's values until the reanalysis arrives, five days later.
SETTLED_AFTER = "INTERVAL 7 DAYS"
ASKED_AGAIN_AFTER = "INTERVAL 20 HOURS"  # so, by each nightly run
LONGEST_GAP = 14  # days; the service counts a fortnight as one call
SAME_PLACE = 0.1  # degrees, about one cell of its models

# Reading ids only rise, so the fixes that were looked at before are skipped unread.
_NEW_DAYS = """
    SELECT buoy, make_timestamp(epoch_us(time))::DATE AS day, quantile_disc(lat, 0.5) AS lat,
           quantile_disc(lon, 0.5) AS lon, max(time) AS last_fix, max(reading_id) AS last_reading
    FROM buoy_readings
    WHERE reading_id > $seen AND abs(lat) <= 90 AND abs(lon) <= 180 AND (lat <> 0 OR lon <> 0) AND time >= '1990-01-01'
    GROUP BY ALL"""
_DUE = f"""
    FROM weather_days WHERE lat IS NOT NULL AND day <= $now::DATE AND (
        fetched IS NULL OR (fetched < last_fix AND last_fix <= $now)
        OR (fetched < day + {SETTLED_AFTER} AND fetched < $now - {ASKED_AGAIN_AFTER}))"""


@dataclass
class Stay:
    """Days that one call can cover: a buoy at one place."""

    buoy: str
    lat: float
    lon: float
    first: date
    last: date


def is_lacking(archive: Archive) -> bool:
    """Whether a run has weather to fetch. Writes nothing."""
    return bool(archive.row(_NEW_DAYS, seen=_seen(archive)) or archive.row(_DUE, now=datetime.now(UTC)))


def stays_lacking(archive: Archive, now: datetime) -> list[Stay]:
    """Note the days of new fixes, and give all whose weather is missing or not yet final, the latest first."""
    archive.execute(
        f"""MERGE INTO weather_days known USING ({_NEW_DAYS}) new USING (buoy, day)
        WHEN MATCHED THEN UPDATE SET lat = coalesce(known.lat, new.lat), lon = coalesce(known.lon, new.lon),
            last_fix = greatest(known.last_fix, new.last_fix), last_reading = new.last_reading
        WHEN NOT MATCHED THEN INSERT BY NAME""",
        seen=_seen(archive),
    )
    stays: list[Stay] = []
    for buoy, day, lat, lon in archive.rows(f"SELECT buoy, day, lat, lon {_DUE} ORDER BY ALL", now=now):
        stay = stays[-1] if stays and stays[-1].buoy == buoy else None
        if (
            stay
            and (day - stay.last).days <= LONGEST_GAP
            and max(abs(lat - stay.lat), abs(lon - stay.lon)) < SAME_PLACE
        ):
            stay.last = day
        else:
            stays.append(Stay(buoy, lat, lon, day, day))
    return sorted(stays, key=lambda stay: stay.last, reverse=True)


def mark_fetched(archive: Archive, stay: Stay, now: datetime) -> None:
    archive.execute(
        "UPDATE weather_days SET fetched = $now WHERE buoy = $buoy AND day BETWEEN $first AND $last",
        now=now,
        buoy=stay.buoy,
        first=stay.first,
        last=stay.last,
    )


def _seen(archive: Archive) -> int:
    seen: int = archive.value("SELECT coalesce(max(last_reading), -1) FROM weather_days")
    return seen
