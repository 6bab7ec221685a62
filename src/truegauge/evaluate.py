"""How far to trust each method on one's own data: add known errors to a copy, and count what comes back.

The data's own errors have no labels. So precision is given twice: as if each reading that a method rejected before
errors were added was good, and as if each was bad. The truth lies between.
"""

from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel

from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import GROSS_ERROR, MISSING, REVIEW
from truegauge.detectors.stages import Findings
from truegauge.simulate.faults import add_buoy_errors, add_dam_errors
from truegauge.simulate.lasting_faults import LASTING_FAULTS, YEAR, add_lasting_faults, fit_for_faults

if TYPE_CHECKING:
    from truegauge.detectors.buoy.settings import BuoySettings
    from truegauge.detectors.dam.settings import DamSettings

SHARE = 0.01
# Errors are kept apart, which leaves room for no more.
MOST_SHARE = 0.05
REJECTED = (GROSS_ERROR, MISSING)
# A quarter of the points get a lasting fault at a time, so that most witnesses stay sound.
FAULTY_SHARE, FAULTS_OF_A_KIND, MOST_DRAWS = 0.25, 4, 14
EARLY = np.timedelta64(90, "D")  # an event may be dated this long before its fault


def evaluate_dam(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    settings: "DamSettings",
    methods: Sequence[str] | None = None,
    seed: int = 0,
    share: float = SHARE,
) -> pd.DataFrame:
    """Score `methods`, or all, on tidy readings with errors added to `share` of them. See docs/evaluate.md."""
    from truegauge.detectors.dam.pipeline import check

    return _evaluate(
        _in_order(readings, ["point", "time", "value"]),
        lambda table, chosen: check(table, register=register, loads=loads, settings=chosen),
        add_dam_errors,
        settings=settings,
        methods=methods,
        seed=seed,
        share=share,
    )


def evaluate_lasting(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    settings: "DamSettings",
    seed: int = 0,
) -> pd.DataFrame:
    """Add lasting faults to the last year, and count the events. No rows if no point has three years of readings."""
    from truegauge.detectors.dam.pipeline import check
    from truegauge.detectors.dam.points import describe_points

    def events_of(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        found = check(table, register=register, loads=loads, settings=settings.model_copy(update={"method": "zoned"}))
        return found.flags, found.events[found.events["kind"].isin(sum(LASTING_FAULTS.values(), ()))]

    table = _in_order(readings, ["point", "time", "value"])
    if "corrected" in table:
        table = table.assign(value=table["corrected"].fillna(table["value"])).drop(columns="corrected")
    points = describe_points(fit_for_faults(table) if len(table) else [], register)
    names, rng = [point.name for point in points if not point.load], np.random.default_rng(seed)
    rows: list[tuple[str, bool, float]] = []
    if names:
        flags, own = events_of(table)
        table = table.assign(value=table["value"].where(~flags["flag"].isin(REJECTED).to_numpy()))
        recent = set(own["point"][own["start"] >= table["time"].max() - YEAR - EARLY])
        rows += [("none", name in recent, np.nan) for name in names]
        # An event that the point had anyway would count as a fault found.
        names = [name for name in fit_for_faults(table) if name in names and name not in recent]
    at_once, kinds = ceil(FAULTY_SHARE * len(names)), cycle(LASTING_FAULTS)
    for _ in range(min(ceil(FAULTS_OF_A_KIND * len(LASTING_FAULTS) / at_once), MOST_DRAWS) if names else 0):
        faults = dict(zip(rng.choice(names, at_once, replace=False).tolist(), kinds, strict=False))
        faulty, starts = add_lasting_faults(table, faults, rng)
        events = events_of(faulty)[1]
        for name, kind in faults.items():
            told = events["kind"][(events["point"] == name) & (events["start"] >= starts[name] - EARLY)]
            rows.append((kind, len(told) > 0, told.isin(LASTING_FAULTS[kind]).any()))
    trials = pd.DataFrame(rows, columns=["fault", "reported", "named"]).astype({"reported": float, "named": float})
    scores = trials.groupby("fault").agg(
        points=("fault", "size"), reported=("reported", "mean"), named=("named", "mean")
    )
    return scores.loc[[kind for kind in (*LASTING_FAULTS, "none") if kind in scores.index]].reset_index()


def evaluate_buoys(
    fixes: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    weather: pd.DataFrame | None = None,
    settings: "BuoySettings",
    methods: Sequence[str] | None = None,
    seed: int = 0,
    share: float = SHARE,
) -> pd.DataFrame:
    """Score `methods`, or all, on tidy fixes with errors added to `share` of them. See docs/evaluate.md."""
    from truegauge.detectors.buoy.pipeline import check

    return _evaluate(
        _in_order(fixes, ["buoy", "time", "lat", "lon"]),
        lambda table, chosen: check(table, moorings=moorings, weather=weather, settings=chosen),
        add_buoy_errors,
        settings=settings,
        methods=methods,
        seed=seed,
        share=share,
    )


def score(before: np.ndarray, after: np.ndarray, errors: pd.Categorical) -> dict[str, float]:
    """Compare a method's flags `before` and `after` errors were added. `errors` has each row's kind, if any."""
    added, rejected = errors.notna(), np.isin(after, REJECTED)
    # A blank or a no-data code that was there before is nobody's false alarm.
    others = rejected & ~added & (before != MISSING)
    found, rejected_before = (rejected & added).sum(), (others & (before == GROSS_ERROR)).sum()
    false = others.sum() - rejected_before
    recall_by_kind = pd.Series(rejected).groupby(errors, observed=False).mean()
    return {
        "precision": _ratio(found, found + false + rejected_before),
        "recall": _ratio(found, added.sum()),
        "f1": _ratio(2 * found, found + added.sum() + false + rejected_before),
        "precision_at_best": _ratio(found, found + false),
        "f1_at_best": _ratio(2 * found, found + added.sum() + false),
        "added": added.sum(),
        "found": found,
        "to_review": (added & (after == REVIEW)).sum(),
        "false": false,
        "rejected_before": rejected_before,
        **{f"recall_{kind}".replace("-", "_"): recall for kind, recall in recall_by_kind.items()},
    }


def _evaluate(
    table: pd.DataFrame,
    check: Callable[[pd.DataFrame, Any], Findings],
    add_errors: Callable[..., tuple[pd.DataFrame, pd.Categorical]],
    *,
    settings: BaseModel,
    methods: Sequence[str] | None,
    seed: int,
    share: float,
) -> pd.DataFrame:
    field = type(settings).model_fields["method"]
    known = get_args(field.annotation)
    methods = list(dict.fromkeys(methods or known))
    for method in methods:
        if method not in known:
            raise InputError(f"There is no method {method!r} for this data. Choose from: {', '.join(known)}.")
    if not 0 < share <= MOST_SHARE:
        raise InputError(f"The share of readings to spoil must be above 0 and at most {MOST_SHARE}, not {share}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")

    def flags_of(table: pd.DataFrame, method: str) -> np.ndarray:
        return check(table, settings.model_copy(update={"method": method})).flags["flag"].to_numpy()

    # The default method alone says which readings are fit to spoil, so the errors do not depend on `methods`.
    before = {method: flags_of(table, method) for method in dict.fromkeys([field.default, *methods])}
    usable = ~np.isin(before[field.default], REJECTED)
    spoiled, errors = add_errors(table, usable, np.random.default_rng(seed), share=share)
    if errors.isna().all():
        raise InputError("No error could be added: the series are too short, or never change. Give a longer record.")
    return pd.DataFrame(
        [{"method": method, **score(before[method], flags_of(spoiled, method), errors)} for method in methods]
    )


def _in_order(table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Each reading once, by name and time, so that the errors do not depend on the order of the rows."""
    names = table[key[0]].astype("category")
    table = table.assign(**{key[0]: names.cat.reorder_categories(names.cat.categories.sort_values())})
    return table[table["time"].notna()].sort_values(key).drop_duplicates(key, ignore_index=True)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
