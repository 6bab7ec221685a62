"""The settings of the dam methods, each with its unit and its reason.

A "usual step" is a point's median change from one reading to the next.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from truegauge.detectors.dam.behaviour_settings import BehaviourSettings
from truegauge.detectors.dam.paper.settings import PaperSettings, zones_in_order
from truegauge.detectors.settings import Settings


class _DamGroup(Settings):
    instead = "For more or fewer flags, set `sensitivity`, or give a point a `least_error` in the register"


class ScreenSettings(_DamGroup):
    """Faults that show in one point's raw readings."""

    removed = "earliest_year latest_year stray_days stray_share flat_chance rest_share extreme_share"

    least_readings: int = Field(default=8, ge=8, description="Readings. With fewer, a point's scatter is unknown.")
    jump_steps: float = Field(
        default=10,
        gt=0,
        description="Usual steps. A code, a zero or a second value this far from its neighbours is no reading.",
    )
    flat_readings: int = Field(default=6, ge=3, description="Readings. A shorter run of one value is chance.")
    dry_readings: int = Field(
        default=10, ge=3, description="Readings. A run this long at a point's extreme goes to review."
    )


class WitnessSettings(_DamGroup):
    """Zones, and the points that confirm each other's moves."""

    removed = (
        "fuzziness least_evidence ridge lone_move line_move joint_jump usual_misfit zone_misfit faulty_misfit "
        "record_ranges"
    )

    fewest_zones: int = Field(default=2, ge=1, description="Zones. The silhouette chooses from here to `most_zones`.")
    most_zones: int = Field(default=10, ge=1, description="Zones. The paper's upper bound.")
    pool: int = Field(
        default=16, ge=0, description="Points of its zone, then the nearest others, tried as a point's witnesses."
    )
    most: int = Field(default=8, ge=0, description="Witnesses for a point. Enough to outvote two that are wrong.")

    @model_validator(mode="after")
    def _zones_in_order(self) -> Self:
        return zones_in_order(self)


class CandidateSettings(_DamGroup):
    """The readings that OPTICS passes on to be scored."""

    removed = "min_samples widest_reach cell least_lof clear_lof lof_weight borderline"

    share: float = Field(
        default=0.04, gt=0, lt=1, description="Share of readings taken as candidates at least, as in the paper."
    )


class MovementSettings(_DamGroup):
    """What is never rejected, and when a point is silent."""

    removed = (
        "burst_limits return_share step_limits offset_limits offset_readings drift_spreads drift_share overshoot "
        "moving_limits own_share drift_days shared_share review_readings review_share review_days"
    )

    burst_readings: int = Field(default=6, ge=1, description="Readings. A longer departure is never rejected.")
    burst_days: float = Field(default=7, ge=0, description="Days. A departure that lasts this long is never rejected.")
    storm_rain: float = Field(
        default=20,
        gt=0,
        description="Rain in two days, in the rain gauge's unit. A rise after so much is never rejected, nor is one "
        "on the wettest 5% of days.",
    )
    silent_intervals: float = Field(
        default=5, gt=1, description="Usual intervals without a reading that make a point silent."
    )


class DamSettings(_DamGroup):
    """How dam readings are checked."""

    removed = "limit"

    method: Literal["zoned", "paper", "fcm-lof", "fcm-dbscan"] = Field(
        default="zoned", description="The default, the paper's method, or one of the paper's two baselines."
    )
    sensitivity: float = Field(
        default=1,
        ge=0.1,
        le=10,
        description="Above 1, smaller errors are rejected and more readings go to review; below 1, fewer.",
    )
    screen: ScreenSettings = ScreenSettings()
    witnesses: WitnessSettings = WitnessSettings()
    candidates: CandidateSettings = CandidateSettings()
    movement: MovementSettings = MovementSettings()
    behaviour: BehaviourSettings = BehaviourSettings()
    paper: PaperSettings = PaperSettings()
