"""Every threshold of the default dam method, with its unit and its reason.

A "usual step" is a point's median change from one reading to the next. The "limit" of a reading is the deviation
from its expected value at which it becomes suspect.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from truegauge.detectors.dam.paper_settings import PaperSettings


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ScreenSettings(_Settings):
    """Faults that show in one point's raw readings."""

    least_readings: int = Field(8, ge=6, description="Readings. With fewer, a point's scatter is unknown.")
    earliest_year: int = Field(1905, ge=1, le=9999, description="Year. Spreadsheets count from 1900 or 1904.")
    latest_year: int = Field(2199, ge=1, le=9999, description="Year. A later date is a slip.")
    stray_days: float = Field(
        730, gt=0, description="Days. A few readings this far from the record, and farther than it is long, are strays."
    )
    stray_share: float = Field(0.05, ge=0, lt=0.5, description="Share of a point's readings that may be strays.")
    jump_steps: float = Field(
        10,
        gt=0,
        description="Usual steps. A code, a zero or a second value this far from its neighbours is no reading.",
    )
    flat_readings: int = Field(6, ge=3, description="Readings. A shorter run of one value is chance.")
    flat_chance: float = Field(
        1e-8, gt=0, lt=1, description="Probability. A run is stuck if the repeats around it make it less likely."
    )
    dry_readings: int = Field(10, ge=3, description="Readings. A run this long at a point's extreme goes to review.")
    extreme_share: float = Field(
        0.01, ge=0, lt=0.5, description="Share of readings that may lie beyond an extreme: as many may be errors."
    )


class WitnessSettings(_Settings):
    """Zones, and the points that vouch for each other."""

    fewest_zones: int = Field(2, ge=1, description="Zones. The silhouette chooses from here to `most_zones`.")
    most_zones: int = Field(10, ge=1, description="Zones. The paper's upper bound.")
    fuzziness: float = Field(2, gt=1, description="The exponent of fuzzy c-means; the usual value.")
    pool: int = Field(16, ge=0, description="Points of its zone, or nearest to it, tried as a point's witnesses.")
    most: int = Field(8, ge=0, description="Witnesses for a point. Enough to outvote two that are wrong.")
    least_evidence: float = Field(2.5, ge=0, description="Standard errors by which a correlation must exceed zero.")
    ridge: float = Field(0.03, gt=0, description="Share. Spreads the gain over like witnesses, so that none rules.")
    lone_move: float = Field(2, gt=0, description="Spreads by which a witness may outrun all others and still count.")
    line_move: float = Field(6, gt=0, description="Usual steps by which a line may outrun all other lines and count.")


class LimitSettings(_Settings):
    """The terms of a reading's limit. They add as squares, so the largest rules."""

    scatter: float = Field(3.5, ge=0, description="Times the median deviation of the 41 readings around.")
    record: float = Field(1.5, ge=0, description="Times the deviation that nine in ten of all readings stay within.")
    nearby: float = Field(2.5, ge=0, description="Times the mean deviation of the 10 readings around.")
    habit: float = Field(1.5, ge=0, description="Times the root mean square deviation around, spikes included.")
    roughness: float = Field(2, ge=0, description="Times the deviation left in both neighbours if this one is mended.")
    across: float = Field(0.5, ge=0, description="Times the change across the reading: an error comes straight back.")
    resolution: float = Field(4, ge=0, description="Counts of the gauge. A coarse gauge flickers by one or two.")
    step: float = Field(1.7, ge=0, description="Usual steps, for a point whose deviations have heavy tails.")
    unrest: float = Field(1.5, ge=0, description="Times the mean move of nearby points in that round.")
    predicted: float = Field(0.5, ge=0, description="Times the move that the witnesses predict: gains are inexact.")
    heavy_tails: float = Field(
        3.2, gt=2.5, description="Ninth decile over median of deviations (2.4 if normal) at which tails count as heavy."
    )
    light_tails: float = Field(
        0.3, ge=0, le=1, description="Share of `step`, `unrest` and `across` if tails are normal."
    )


class CandidateSettings(_Settings):
    """OPTICS and LOF, in the plane of own and corrected deviation, each over its limit."""

    min_samples: int = Field(5, ge=2, description="Readings that make a neighbourhood, for OPTICS and LOF alike.")
    share: float = Field(0.04, gt=0, lt=1, description="Share of readings taken as candidates, as in the paper.")
    widest_reach: float = Field(
        0.25, gt=0, description="Limits. Readings cut off by a wider gap are candidates, however many they are."
    )
    cell: float = Field(0.08, gt=0, description="Limits. Readings nearer than this are alike.")
    least_lof: float = Field(1.5, ge=0, description="LOF. A candidate with less is like the point's other readings.")
    clear_lof: float = Field(4, gt=0, description="LOF at which a reading is rejected just at its limit.")
    lof_weight: float = Field(0.15, ge=0, description="Exponent by which a higher LOF lowers that bar.")
    borderline: float = Field(0.85, gt=0, le=1, description="Share of the bar from which a reading goes to review.")


class MovementSettings(_Settings):
    """Bursts, steps and slow movement."""

    burst_readings: int = Field(6, ge=1, description="Readings. A longer departure is never rejected.")
    burst_days: float = Field(7, ge=0, description="Days. A departure that lasts this long is never rejected.")
    burst_limits: float = Field(1.6, gt=0, description="Limits by which each reading of a burst must be off.")
    return_share: float = Field(0.25, gt=0, lt=1, description="Share of a departure that may remain once it is over.")
    step_limits: float = Field(2, gt=0, description="Limits. A smaller jump is no step.")
    offset_readings: int = Field(45, ge=1, description="Readings within which a step back ends one departure.")
    drift_spreads: float = Field(
        5, gt=0, description="Times the upper quartile of a point's unexplained changes over the same span."
    )
    drift_share: float = Field(
        0.3, ge=0, description="Share of the change that the witnesses predict, allowed besides."
    )
    own_share: float = Field(0.4, ge=0, description="Share of an error that must show without the witnesses.")
    drift_days: float = Field(130, gt=0, description="Days. The longest span over which slow movement is sought.")
    shared_share: float = Field(0.4, gt=0, le=1, description="Share of a line or dam that jumps in a shared fault.")
    silent_intervals: float = Field(5, gt=1, description="Usual intervals without a reading that make a point silent.")


class DamSettings(_Settings):
    """How dam readings are checked."""

    method: Literal["zoned", "paper", "fcm-lof", "fcm-dbscan"] = Field(
        "zoned", description="The default, the paper's method, or one of the paper's two baselines."
    )
    sensitivity: float = Field(
        1, ge=0.1, le=10, description="Every limit of the default method is divided by this: more flags above 1."
    )
    screen: ScreenSettings = ScreenSettings()
    witnesses: WitnessSettings = WitnessSettings()
    limit: LimitSettings = LimitSettings()
    candidates: CandidateSettings = CandidateSettings()
    movement: MovementSettings = MovementSettings()
    paper: PaperSettings = PaperSettings()
