"""The register's account of each gauge's life: its other names, what it replaces, when it is dry or retired."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam.series import Series
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import NO_DATA_CODES, NOT_EVALUATED
from truegauge.detectors.tables import TIME
from truegauge.detectors.verdicts import Event, Verdict

JOIN_READINGS = 3  # on each side of a join, whose medians give its jump


class Join(NamedTuple):
    """From `time`, the gauge `new` carries on the series of `old`."""

    old: str
    new: str
    time: int


@dataclass(frozen=True)
class Lives:
    """The names under which readings are checked. In `register`, each join is a reset, and retires the old gauge."""

    register: pd.DataFrame | None
    main_names: Mapping[str, str]
    joins: tuple[Join, ...]

    @property
    def renames(self) -> bool:
        return bool(self.main_names or self.joins)

    def names(self, raw: pd.Series, time: np.ndarray | pd.Series) -> pd.Series:
        """Each reading's checked name. An old gauge that is still read beside the new one keeps its own for those."""
        if not self.renames:
            return raw
        labels = raw.astype("category").cat
        main = [self.main_names.get(name, name) for name in labels.categories]
        names = pd.Index(sorted({*main, *(name for join in self.joins for name in join[:2])}), dtype="str")
        codes = names.get_indexer(main)[labels.codes.to_numpy()]
        for old, new, since in self.joins:
            codes[(codes == names.get_loc(old)) & (np.asarray(time).view(np.int64) < since)] = names.get_loc(new)
        return pd.Series(pd.Categorical.from_codes(codes, names).remove_unused_categories(), raw.index)

    def latest_name(self, name: str) -> str:
        name = self.main_names.get(name, name)
        for old, new, _ in self.joins:
            name = new if name == old else name
        return name

    def join_events(self, points: list[Series]) -> Iterator[Event]:
        by_name = {series.point.name: series for series in points}
        for old, new, since in self.joins:
            if (series := by_name.get(self.latest_name(new))) and 0 < (at := series.time.searchsorted(since)) < len(
                series
            ):
                before, after = series.value[max(at - JOIN_READINGS, 0) : at], series.value[at : at + JOIN_READINGS]
                sentence = f"The gauge {new} carries on from {old}."
                jump = float(np.median(after) - np.median(before))
                yield Event(series.point.name, "replaced", since, since, jump, False, sentence)


def lives_of(register: pd.DataFrame | None, first_times: Mapping[str, int], units: Mapping[str, str]) -> Lives:
    """`first_times` has the time of the first reading under each raw name, and `units` what its files state."""
    main_names = {} if register is None else main_names_of(register)
    if units:  # They come first, so that the register's own replace them.
        stated = {"point": [main_names.get(name, name) for name in units], "unit": list(units.values())}
        register = pd.concat([pd.DataFrame(stated).assign(reset=np.datetime64("NaT", "us")), register])
    if register is None:
        return Lives(None, {}, ())
    first: dict[str, int] = {}
    for raw, time in first_times.items():
        name = main_names.get(raw, raw)
        first[name] = min(time, first.get(name, time))
    replaced = {(main_names.get(old, old), new) for new, old in _given(register, "replaces")}
    found = (_join(old, new, first, register) for old, new in replaced if new in first)
    joins = sorted(found, key=lambda join: (join.time, join))
    if not joins:
        return Lives(register, main_names, ())
    lives = Lives(register, main_names, tuple(joins))
    old_names, new_names, times = map(list, zip(*joins, strict=True))
    moments = np.array(times, TIME)
    # The series keeps the resets of every gauge that it has had.
    resets = register.loc[register["reset"].notna() & register["point"].isin(old_names), ["point", "reset"]]
    resets = pd.concat([resets.astype({"point": str}), pd.DataFrame({"point": new_names, "reset": moments})])
    resets["point"] = resets["point"].map(lives.latest_name)
    ended = pd.DataFrame({"point": old_names, "retired": moments - 1})
    return replace(lives, register=pd.concat([ended, register, resets], ignore_index=True))


def _join(old: str, new: str, first: Mapping[str, int], register: pd.DataFrame) -> Join:
    """The new gauge begins at its first reading. If a wrong clock or a shared file hides that, its reset tells."""
    resets = register["reset"][register["point"] == new].dropna().to_numpy(TIME).view(np.int64).tolist()
    for time in (first[new], *sorted(resets)):
        if time > first.get(old, time - 1):
            return Join(old, new, time)
    raise InputError(
        f"The register says that {new} replaces {old}, but {old} was not read before {new}. "
        f"Swap the names, or give the date of the change as the `reset` of {new}."
    )


def in_service(series: Series) -> tuple[list[Verdict], Series]:
    """Leave out the readings after a point was retired, and know those at its dry level as dry."""
    point, verdicts = series.point, []
    if point.retired is not None and (late := series.time > point.retired).any():
        verdicts.append(Verdict(series.rows[late], NOT_EVALUATED, "retired", "The point had been retired or replaced."))
        series = series.only(~late)
    read = (
        series.value[np.isfinite(series.value) & ~np.isin(series.raw, NO_DATA_CODES)]
        if point.dry_level > -np.inf
        else []
    )
    if len(read):
        # A value far below all that the point reads is a slip or a code, not a dry pipe.
        low, high = min(point.dry_level, np.median(read)), max(point.dry_level, np.quantile(read, 0.95))
        series = replace(
            series, dry=series.dry | ((series.value <= point.dry_level) & (series.value >= 2 * low - high))
        )
    return verdicts, series


def main_names_of(register: pd.DataFrame) -> dict[str, str]:
    main_names: dict[str, str] = {}
    points = set(register["point"])
    for point, others in _given(register, "other_names"):
        for other in filter(None, map(str.strip, others.split(";"))):
            if other != point and (main_names.setdefault(other, point) != point or other in points):
                raise InputError(
                    f"The register gives {other} as another name of {point}, and also to another point. "
                    "Give each name to one point."
                )
    return main_names


def _given(register: pd.DataFrame, column: str) -> list[tuple[str, str]]:
    pairs = zip(register["point"], register.get(column, ()), strict=False)
    return [(str(point), str(text)) for point, text in pairs if pd.notna(text) and text != ""]
