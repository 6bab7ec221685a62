"""What an engineer may change about the behaviour model and the lasting changes that it finds."""

from pydantic import Field

from truegauge.detectors.settings import Settings


class BehaviourSettings(Settings):
    """The behaviour model of each point, and changes that last."""

    memory_years: float = Field(
        default=3, ge=0.5, le=50, description="Years. Readings this old count half as much in a point's model."
    )
    settle_days: float = Field(
        default=30,
        ge=1,
        le=3650,
        description="Days. The readings after a step go to review for this long. Then the new level is the normal one.",
    )
    least_change: float = Field(
        default=0.03,
        ge=0,
        le=10,
        description="Share of a point's usual range. A smaller step, movement or drift is not reported.",
    )
    noise_ratio: float = Field(
        default=2,
        gt=1,
        description="Times a point's usual scatter. Less scatter than this is never reported as noise.",
    )
