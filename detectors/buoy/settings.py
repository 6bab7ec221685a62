"""The settings of the buoy check. A span is the diagonal of a buoy's usual swing."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from truegauge.detectors.settings import Settings
from truegauge.detectors.silence import Patience
from truegauge.detectors.times import HOUR

Limits = dict[str, tuple[float | None, float | None]]


class BuoySettings(Settings):
    removed = """stray_days highest_wind highest_wave stretch_hours least_epsilon core_share core_fixes noise_jump
        dense_jump run_jump crossing_hours longest_run longest_run_hours least_repeats swing_speed impossible_speed
        rest_hours settle_fixes move_ratio drag_hours least_fixes"""
    instead = "`jump_spans` sets the least jump"

    method: Literal["adaptive", "dbscan"] = Field(
        default="adaptive",
        description="`dbscan` is the paper's baseline: it rejects all noise, a track adrift included.",
    )
    limits: Limits = Field(
        default_factory=dict,
        description="Lowest and highest right value of telemetry columns, such as `voltage = [11.5, 14.8]`.",
    )
    alarms: dict[str, list[str]] = Field(
        default_factory=dict,
        description='Texts in telemetry columns that raise an alarm, such as `lamp = ["FAIL"]`. Case is ignored.',
    )
    weather_hours: float = Field(
        default=3, ge=0, description="Hours. Weather farther in time from a fix is not used for it."
    )

    epsilon_share: float = Field(
        default=0.2, gt=0, description="Spans. ADBSCAN's ε in a calm. The worst weather doubles it."
    )
    dbscan_epsilon: float = Field(default=20, gt=0, description="m. The fixed ε of `method = 'dbscan'`.")
    dbscan_fixes: int = Field(default=5, ge=1, description="The fixed MinPts of `method = 'dbscan'`.")
    jump_spans: tuple[float, float] = Field(
        default=(0.4, 0.8), description="Spans. The least jump that rejects a fix of noise, and a fix in a cluster."
    )
    least_jump: float = Field(default=30, gt=0, description="m. A smaller jump is within the error of a GPS receiver.")
    tender_speed: float = Field(
        default=10, gt=0, description="m/s. A few fixes that a vessel this fast could have reached go to review."
    )

    least_swing: float = Field(
        default=125, gt=0, description="m. The swing that any mooring may allow, even if the buoy has not yet shown it."
    )
    ordinary_swing: float = Field(
        default=250,
        gt=0,
        description="m. The widest usual swing, and the radius assumed where the register gives no radius or chain.",
    )
    drift_speeds: tuple[float, float] = Field(
        default=(0.08, 2.5),
        description="m/s. The slowest and fastest drift. A slower buoy is adrift only once it has gone far.",
    )
    drift_distance: float = Field(
        default=500, gt=0, description="m. A buoy that keeps going this far is adrift, however slowly it goes."
    )

    watch_margin: float = Field(
        default=25, ge=0, description="m. Added for tide and GPS error to a watch circle worked out from the chain."
    )
    laid_hours: float = Field(
        default=24,
        ge=0,
        description="Hours by which work may begin before, or end after, its date in a register or log.",
    )
    episode_hours: float = Field(default=25, ge=0, description="Hours. What recurs within this time is one event.")
    silent_hours: float = Field(
        default=6, gt=0, description="Hours. A shorter time without a new position is never reported."
    )
    silent_reports: float = Field(
        default=6, gt=1, description="Reporting intervals that must also pass without a new position."
    )
    envelope_share: float = Field(
        default=0.8, gt=0, le=1, description="Least share of a station's fixes in its envelope."
    )

    @property
    def telemetry(self) -> list[str]:
        """The columns that are watched."""
        return sorted({*self.limits, *self.alarms})

    @property
    def patience(self) -> Patience:
        return Patience(self.silent_reports, self.silent_hours * HOUR, HOUR)

    @field_validator("alarms", mode="before")
    @classmethod
    def _one_or_more(cls, alarms: Any) -> Any:
        if not isinstance(alarms, dict):
            return alarms
        return {column: [texts] if isinstance(texts, str) else texts for column, texts in alarms.items()}

    @field_validator("limits")
    @classmethod
    def _low_before_high(cls, limits: Limits) -> Limits:
        for column, (low, high) in limits.items():
            if low is not None and high is not None and not low <= high:
                raise ValueError(f"give the lowest value of {column!r} first, then the highest")
        return limits

    @field_validator("jump_spans", "drift_speeds")
    @classmethod
    def _rising(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if not 0 < bounds[0] <= bounds[1]:
            raise ValueError("give two positive numbers, the smaller first")
        return bounds

    @model_validator(mode="after")
    def _in_order(self) -> "BuoySettings":
        if self.least_swing > self.ordinary_swing:
            raise ValueError("least_swing must not be more than ordinary_swing")
        if self.tender_speed < self.drift_speeds[1]:
            raise ValueError("tender_speed must not be less than the fastest of drift_speeds")
        return self
