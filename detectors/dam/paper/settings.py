"""Settings of the methods `paper`, `fcm-lof` and `fcm-dbscan`."""

from typing import Any, Self

from pydantic import Field, model_validator

from truegauge.detectors.settings import Settings


class PaperSettings(Settings):
    """The paper's values where it gives them, and our reading where it does not."""

    pairs: tuple[tuple[str, str], ...] = Field(
        default=(),
        description="Pairs of points to compare, as in the paper's case study. A point named here is compared with "
        "its partners only; any other point, with its zone.",
    )
    fewest_zones: int = Field(default=3, ge=2, description="Fewest zones tried; the paper's value.")
    most_zones: int = Field(default=10, ge=2, le=50, description="Most zones tried; the paper's value.")
    fuzziness: float = Field(default=2.0, gt=1, description="FCM's exponent m; the middle of the paper's range.")
    least_divisor: float = Field(
        default=0.1,
        gt=0,
        description="Floor on a growth rate's divisor, as a share of the point's mean absolute value, "
        "because displacements cross zero.",
    )
    min_samples: int = Field(
        default=5, ge=2, le=1000, description="MinPts of OPTICS and DBSCAN, in readings; the paper gives none."
    )
    candidate_share: float = Field(
        default=0.04, gt=0, le=1, description="Share of a point's readings that become candidates; the paper's value."
    )
    lof_neighbours: int = Field(default=5, ge=1, le=1000, description="LOF's k, in readings; the paper gives none.")
    outliers: int = Field(
        default=20, ge=1, description="Candidates of highest LOF that each point confirms; the paper's value."
    )
    lof_threshold: float = Field(
        default=1.2, gt=0, description="LOF above which `fcm-lof` confirms a reading; the paper's value."
    )
    dbscan_radius: float = Field(
        default=5.0,
        gt=0,
        description="Radius of `fcm-dbscan`, in readings along time and in mean steps across; the paper gives none.",
    )
    lag_days: float = Field(
        default=1.0,
        ge=0,
        le=36500,
        description="Days within which two points' outliers count as one event; the lag that the paper accepts.",
    )

    @model_validator(mode="after")
    def _zones_in_order(self) -> Self:
        return zones_in_order(self)


def zones_in_order(settings: Any) -> Any:
    if "fewest_zones" in settings.model_fields_set and settings.fewest_zones > settings.most_zones:
        raise ValueError("fewest_zones is above most_zones. Lower the one or raise the other")
    return settings
