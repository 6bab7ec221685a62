"""What `check_dam` and `check_buoys` return."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, repr=False)
class Result:
    """`flags` is the input plus flag, reason and evidence; `tables` holds each stage's table."""

    flags: pd.DataFrame
    events: pd.DataFrame
    tables: dict[str, pd.DataFrame]


class DamResult(Result):
    @property
    def zones(self) -> pd.DataFrame:
        """Each point's line, zone and membership of that zone."""
        return self.tables["zones"]


class BuoyResult(Result):
    @property
    def offsets(self) -> pd.DataFrame:
        """Offset statistics for each buoy and station."""
        return self.tables["offsets"]
