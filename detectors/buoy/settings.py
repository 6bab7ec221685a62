"""Every threshold of the buoy check. A span is the diagonal of a buoy's usual swing."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from truegauge.detectors.silence import Patience
from truegauge.detectors.times import HOUR

Limits = dict[str, tuple[float | None, float | None]]


class BuoySettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Literal["adaptive", "dbscan"] = Field(
        default="adaptive",
        description="`dbscan` is the paper's baseline: it rejects all noise, a track adrift included.",
    )
    limits: Limits = Field(
        default_factory=dict,
        description="Lowest and highest right value of telemetry columns, such as `voltage = [11.5, 14.8]`.",
    )
    least_fixes: int = Field(
        default=5, ge=3, description="Fixes. A shorter track has no usual swing and is not evaluated."
    )

    weather_hours: float = Field(
        default=3, ge=0, description="Hours. Weather farther in time from a fix is not used for it."
    )

    stretch_hours: float = Field(
        default=25, gt=0, description="Hours. The swing is measured over a tidal day at a time."
    )
    ordinary_swing: float = Field(
        default=250, gt=0, description="m. A wider stretch counts as swing only if the buoy keeps to the same water."
    )
    epsilon_share: float = Field(
        default=0.25, gt=0, description="Spans. ADBSCAN's ε in a calm; the worst weather doubles it."
    )
    least_epsilon: float = Field(default=10, gt=0, description="m. ε is never less than the scatter of a GPS receiver.")
    core_share: float = Field(default=0.005, gt=0, lt=1, description="Share of a buoy's fixes that makes MinPts.")
    core_fixes: tuple[int, int] = Field(
        default=(4, 50),
        description="Least and greatest MinPts. The cap lets a new station of a long record become dense.",
    )
    dbscan_epsilon: float = Field(default=20, gt=0, description="m. The fixed ε of `method = 'dbscan'`.")
    dbscan_fixes: int = Field(default=5, ge=1, description="The fixed MinPts of `method = 'dbscan'`.")

    least_jump: float = Field(default=30, gt=0, description="m. A smaller jump is within the error of a GPS receiver.")
    noise_jump: tuple[float, float] = Field(
        default=(0.4, 0.9),
        description="Spans. Bounds on the jump that rejects noise: three times the buoy's usual dart.",
    )
    dense_jump: tuple[float, float] = Field(
        default=(0.6, 2.0), description="Spans. Bounds on the jump that rejects a fix in dense water: four usual darts."
    )
    run_jump: float = Field(
        default=1.0,
        gt=0,
        description="Spans. Least jump for a run or across hours, which a swing can mimic; double if dense.",
    )
    crossing_hours: float = Field(
        default=4.5, gt=0, description="Hours in which a buoy can cross its swing and come back."
    )
    longest_run: int = Field(default=6, ge=1, description="Fixes. A longer absence may be real and goes to review.")
    longest_run_hours: float = Field(
        default=12, gt=0, description="Hours. In a longer absence a buoy can leave and return."
    )
    least_repeats: int = Field(default=3, ge=2, description="Separate jumps to one exact position that prove it wrong.")
    swing_speed: float = Field(
        default=0.3, gt=0, description="m/s. No moored buoy keeps darting to and fro faster than this."
    )
    impossible_speed: float = Field(default=45, gt=0, description="m/s. Faster than a buoy travels, even on a lorry.")

    rest_hours: float = Field(
        default=12, gt=0, description="Hours. A buoy that keeps to its swing for a tide is at rest."
    )
    settle_fixes: int = Field(default=24, ge=3, description="Fixes at rest near the old station that make a new one.")
    move_ratio: float = Field(
        default=1.8,
        gt=1,
        description="Two stays are two stations if together they are this many times as wide as one swing.",
    )
    least_swing: float = Field(
        default=125,
        gt=0,
        description="m. Any mooring is taken to allow this swing; less, the more abruptly the buoy moved.",
    )
    drift_speeds: tuple[float, float] = Field(
        default=(0.08, 2.5),
        description="m/s. Slower may be a swing until it has gone far; faster is a tow or a transport.",
    )
    drift_distance: float = Field(
        default=500, gt=0, description="m. A buoy that keeps going this far is adrift, however slow."
    )
    drag_hours: float = Field(
        default=8, gt=0, description="Hours. A longer passage between two stations is a drift as well."
    )

    watch_margin: float = Field(default=25, ge=0, description="m. Added to the watch circle for tide and GPS error.")
    laid_hours: float = Field(
        default=24, ge=0, description="Hours around the date of laying in which either mooring is right."
    )
    episode_hours: float = Field(default=25, ge=0, description="Hours. What recurs within a tidal day is one event.")
    silent_hours: float = Field(default=6, gt=0, description="Hours. A shorter gap is never reported as silence.")
    silent_reports: float = Field(
        default=6, gt=1, description="Reporting intervals that must pass before a buoy is silent."
    )
    envelope_share: float = Field(
        default=0.8, gt=0, le=1, description="Least share of a station's fixes in its envelope."
    )

    @property
    def telemetry(self) -> list[str]:
        """The columns that are watched."""
        return sorted(self.limits)

    @property
    def patience(self) -> Patience:
        return Patience(self.silent_reports, self.silent_hours * HOUR, HOUR)

    @field_validator("limits")
    @classmethod
    def _low_before_high(cls, limits: Limits) -> Limits:
        for column, (low, high) in limits.items():
            if low is not None and high is not None and not low <= high:
                raise ValueError(f"give the lowest value of {column!r} first, then the highest")
        return limits

    @field_validator("core_fixes", "noise_jump", "dense_jump", "drift_speeds")
    @classmethod
    def _rising(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if not 0 < bounds[0] <= bounds[1]:
            raise ValueError("give two positive numbers, the smaller first")
        return bounds
