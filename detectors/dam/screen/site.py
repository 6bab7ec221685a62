"""Screen every point and load of a site, and scale what is left."""

from collections.abc import Sequence
from typing import NamedTuple

from truegauge.detectors.dam.screen.flat import intermittent, screen_flat_runs
from truegauge.detectors.dam.screen.scaled import Scaled, scale
from truegauge.detectors.dam.screen.values import screen_values, set_aside_if_short
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.stages import Batched, Runner
from truegauge.detectors.verdicts import Outcome


class ScreenedSite(NamedTuple):
    outcomes: dict[str, Outcome]  # the screen's verdicts on each point
    points: list[Scaled]  # those with enough readings left to judge
    loads: list[Scaled]  # given apart from the points
    rains: list[Series]  # among the points or the loads


def screen_site(points: Sequence[Series], loads: Sequence[Series], settings: DamSettings, run: Runner) -> ScreenedSite:
    both = [*points, *loads]
    screened = Batched(run, list(map(len, both)))("screen", screen_point, both, settings=settings)
    return ScreenedSite(
        {series.point.name: outcome for series, (outcome, _) in zip(points, screened, strict=False)},
        [left for _, left in screened[: len(points)] if isinstance(left, Scaled)],
        [left for _, left in screened[len(points) :] if isinstance(left, Scaled)],
        [left for _, left in screened if isinstance(left, Series) and len(left)],
    )


def screen_point(series: Series, settings: DamSettings) -> tuple[Outcome, Scaled | Series]:
    """The screen's verdicts and what is left: scaled if it is to be judged, and as it is if it is rain."""
    screen = screen_values(series, settings)
    if settings.method == "zoned":  # the paper has no rule for rain or for flat runs
        if series.point.load == "rain":
            rain = screen.series
            intermittent(screen, rain.value != 0)
            return screen.outcome, rain
        screen_flat_runs(screen)
    set_aside_if_short(screen)
    return screen.outcome, scale(screen.series) if len(screen.series) else screen.series
