"""Every threshold of the default dam method, with its unit and its reason.

A "usual step" is a point's median change from one reading to the next. The "limit" of a reading is the deviation
from its expected value at which it becomes suspect.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from truegauge.detectors.dam.paper.settings import PaperSettings


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ScreenSettings(_Settings):
    """Faults that show in one point's raw readings."""

    least_readings: int = Field(default=8, ge=6, description="Readings. With fewer, a point's scatter is unknown.")
    jump_steps: float = Field(
        default=10,
        gt=0,
        description="Usual steps. A code, a zero or a second value this far from its neighbours is no reading.",
    )
    flat_readings: int = Field(default=6, ge=3, description="Readings. A shorter run of one value is chance.")
    flat_chance: float = Field(
        default=1e-8,
        gt=0,
        lt=1,
        description="Probability. A run is stuck if the repeats around it make it less likely.",
    )
    dry_readings: int = Field(
        default=10, ge=3, description="Readings. A run this long at a point's extreme goes to review."
    )
    rest_share: float = Field(
        default=0.4,
        gt=0,
        le=1,
        description="Share of readings at one extreme that makes a point intermittent, like rainfall.",
    )
    extreme_share: float = Field(
        default=0.003, ge=0, lt=0.5, description="Share of readings, spikes aside, that may lie beyond an extreme."
    )


class WitnessSettings(_Settings):
    """Zones, and the points that vouch for each other."""

    fewest_zones: int = Field(default=2, ge=1, description="Zones. The silhouette chooses from here to `most_zones`.")
    most_zones: int = Field(default=10, ge=1, description="Zones. The paper's upper bound.")
    fuzziness: float = Field(default=2, gt=1, description="The exponent of fuzzy c-means; the usual value.")
    pool: int = Field(
        default=16, ge=0, description="Points of its zone, then the nearest others, tried as a point's witnesses."
    )
    most: int = Field(default=8, ge=0, description="Witnesses for a point. Enough to outvote two that are wrong.")
    least_evidence: float = Field(
        default=3, ge=0, description="Standard errors by which a correlation must exceed zero."
    )
    ridge: float = Field(
        default=0.08, gt=0, description="Share. Spreads the gain over like witnesses, so that none rules."
    )
    lone_move: float = Field(
        default=3, gt=0, description="Spreads by which a witness may outrun all others and still count."
    )
    line_move: float = Field(
        default=6, gt=0, description="Usual steps by which a line may outrun all other lines and count."
    )
    joint_jump: float = Field(
        default=6, gt=0, description="Usual steps. Such a jump at most points is held to proportions."
    )
    usual_misfit: float = Field(
        default=0.15, gt=0, description="Share by which points may depart from usual proportions."
    )
    zone_misfit: float = Field(
        default=0.9, gt=0, description="Share of its slow changes that a zone mate may leave unexplained."
    )
    faulty_misfit: float = Field(default=0.6, gt=0, description="Share from which no load can have moved them so.")
    record_ranges: float = Field(
        default=2, gt=0, description="Times a point's whole range: out of proportion, a fault too."
    )


class LimitSettings(_Settings):
    """The terms of a reading's limit. They add as squares, so the largest rules."""

    normal_tails: float = Field(
        default=3.5,
        gt=0,
        description="97th percentile over median of residuals (3.2 if normal) up to which tails are normal.",
    )
    heavy_tails: float = Field(
        default=4.3, gt=0, description="The same ratio, from which tails are heavy; most real gauges."
    )
    # At every point:
    resolution: float = Field(
        default=7, ge=0, description="Counts of the gauge. A coarse gauge flickers by one or two."
    )
    roughness: float = Field(
        default=1, ge=0, description="Times the residual left in both neighbours without this reading."
    )
    bend: float = Field(default=3, ge=0, description="Times what farther neighbours add to the residual, as at a bend.")
    predicted: float = Field(
        default=0.85, ge=0, description="Times the move that the witnesses predict: gains are inexact."
    )
    gap: float = Field(default=3, ge=0, description="Usual steps, times the root of the readings missed on both sides.")
    # Where tails are normal:
    record: float = Field(
        default=3.1, ge=0, description="Times the ninth decile of residuals: about 5 standard deviations."
    )
    short_record: float = Field(default=40, ge=0, description="Readings. So short a record doubles that term's square.")
    # Where tails are heavy:
    scatter: float = Field(default=4.5, ge=0, description="Times the median residual of the 41 readings around.")
    nearby: float = Field(default=2.8, ge=0, description="Times the mean residual of the 10 readings around.")
    habit: float = Field(
        default=1.25, ge=0, description="Times the root mean square of all residuals, spikes included."
    )
    step: float = Field(
        default=0.6, ge=0, description="Usual steps. A point may always move by as much as it often does."
    )
    across: float = Field(
        default=1.1, ge=0, description="Times the change across the reading: an error comes straight back."
    )
    own_roughness: float = Field(
        default=1.1, ge=0, description="As `roughness`, before the witnesses' movement is taken out."
    )
    contrary: float = Field(default=0.8, ge=0, description="Times a predicted move that the point did not make.")
    unrest: float = Field(default=0.9, ge=0, description="Times the mean move of like points in that round.")
    line_unrest: float = Field(
        default=1.2, ge=0, description="Times the mean move of its line's other points in that round."
    )


class CandidateSettings(_Settings):
    """OPTICS and LOF, in the plane of own and corrected deviation, each over its limit."""

    min_samples: int = Field(
        default=5, ge=2, description="Readings that make a neighbourhood, for OPTICS and LOF alike."
    )
    share: float = Field(
        default=0.04, gt=0, lt=1, description="Share of readings taken as candidates, as in the paper."
    )
    widest_reach: float = Field(
        default=0.25, gt=0, description="Limits. Readings cut off by a wider gap are candidates, however many they are."
    )
    cell: float = Field(default=0.08, gt=0, description="Limits. Readings nearer than this are alike.")
    least_lof: float = Field(
        default=1.5, ge=0, description="LOF. A candidate with less is like the point's other readings."
    )
    clear_lof: float = Field(default=5.5, gt=0, description="LOF at which a reading is rejected just at its limit.")
    lof_weight: float = Field(default=0.17, ge=0, description="Exponent by which a higher LOF lowers that bar.")
    borderline: float = Field(
        default=0.85, gt=0, le=1, description="Share of the bar from which a reading goes to review."
    )


class MovementSettings(_Settings):
    """Bursts, steps and slow movement."""

    burst_readings: int = Field(default=6, ge=1, description="Readings. A longer departure is never rejected.")
    burst_days: float = Field(default=7, ge=0, description="Days. A departure that lasts this long is never rejected.")
    burst_limits: float = Field(default=1.6, gt=0, description="Limits by which each reading of a burst must be off.")
    return_share: float = Field(
        default=0.25, gt=0, lt=1, description="Share of a departure that may remain once it is over."
    )
    step_limits: float = Field(default=2, gt=0, description="Limits. A smaller jump is no step, and no zone response.")
    offset_limits: float = Field(
        default=4, gt=0, description="Limits. Of a long, smaller offset only the first reading is marked."
    )
    offset_readings: int = Field(default=45, ge=1, description="Readings within which a step back ends one departure.")
    drift_spreads: tuple[float, float] = Field(
        default=(6, 9),
        description="Times the upper quartile of unexplained changes over a span: for normal and heavy tails.",
    )
    drift_share: float = Field(
        default=0.3, ge=0, description="Share of the change that the witnesses predict, allowed besides."
    )
    overshoot: float = Field(
        default=4,
        ge=0,
        description="Times a lasting departure by which its first reading may go beyond it and be real.",
    )
    moving_limits: float = Field(
        default=2, ge=1, description="Limits by which an error must be off while its point moves."
    )
    own_share: float = Field(default=0.1, ge=0, description="Share of an error that must show without the witnesses.")
    drift_days: float = Field(
        default=130, gt=0, description="Days. The longest span over which slow movement is sought."
    )
    shared_share: float = Field(
        default=0.4, gt=0, le=1, description="Share of a line or dam that jumps in a shared fault."
    )
    review_readings: int = Field(
        default=2, ge=1, description="Last readings of a past slow movement that go to review."
    )
    review_share: float = Field(
        default=0.005, ge=0, description="Or this share of the point's readings, if that is more."
    )
    review_days: float = Field(default=56, ge=0, description="Last days of a movement that goes on which go to review.")
    silent_intervals: float = Field(
        default=5, gt=1, description="Usual intervals without a reading that make a point silent."
    )


class DamSettings(_Settings):
    """How dam readings are checked."""

    method: Literal["zoned", "paper", "fcm-lof", "fcm-dbscan"] = Field(
        default="zoned", description="The default, the paper's method, or one of the paper's two baselines."
    )
    sensitivity: float = Field(
        default=1,
        ge=0.1,
        le=10,
        description="Every limit of the default method is divided by this: more flags above 1.",
    )
    screen: ScreenSettings = ScreenSettings()
    witnesses: WitnessSettings = WitnessSettings()
    limit: LimitSettings = LimitSettings()
    candidates: CandidateSettings = CandidateSettings()
    movement: MovementSettings = MovementSettings()
    paper: PaperSettings = PaperSettings()
