"""The period that a user means by --from and --to."""

from datetime import datetime, timedelta

import pandas as pd

from truegauge.detectors.errors import InputError
from truegauge.readers.options import zone_of

# A year, a month or a day stands for the whole of it, and is known by its length.
SPANS = {4: pd.DateOffset(years=1), 7: pd.DateOffset(months=1), 10: pd.DateOffset(days=1)}
INSTANT = timedelta(microseconds=1)


def period_of(first: str | None, last: str | None, timezone: str) -> tuple[datetime | None, datetime | None]:
    """The start of `first`, and the first moment after `last`."""
    start = _placed(_parsed(first), timezone) if first else None
    end = _placed(_parsed(last) + SPANS.get(len(last), INSTANT), timezone) if last else None
    if start and end and start >= end:
        raise InputError(f"The period starts ({first}) after it ends ({last}).")
    return start, end


def bounds_of(first: str | None, last: str | None, timezone: str) -> tuple[datetime | None, datetime | None]:
    """The first and the last moment of a period."""
    start, after = period_of(first, last, timezone)
    return start, after and after - INSTANT


def _parsed(text: str) -> pd.Timestamp:
    try:
        if text[4:5] in ("-", ""):
            return pd.Timestamp(datetime.fromisoformat(text + "-01-01"[len(text) - 4 :] if len(text) < 10 else text))
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a date. Write it as 2024, 2024-03, 2024-03-31 or 2024-03-31T18:00.")


def _placed(moment: pd.Timestamp, timezone: str) -> datetime:
    plain: datetime = moment.to_pydatetime()
    return plain if plain.tzinfo else plain.replace(tzinfo=zone_of(timezone))
