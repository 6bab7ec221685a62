"""The names of a dam file's points, from its columns of names, its headings and what it says of itself."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from truegauge.detectors.quantities import load_named
from truegauge.readers import headings
from truegauge.readers.channels import is_quantity, is_tag
from truegauge.readers.grid import Grid
from truegauge.readers.series import renamed_apart
from truegauge.readers.texts import categories_of, tidy_name


def row_names(grid: Grid, times: np.ndarray, *, loads: bool) -> pd.Categorical:
    """Each row's name. Two wells of one name are kept apart by their numbers, and two instruments by their sites."""
    columns = grid.name_columns("point") or (grid.name_columns("load") if loads else [])
    chosen = grid.mapped("point") or "load" in grid.used or grid.options.layout == "long"
    if (
        chosen
        or (grid.options.name and not columns)
        or (columns and headings.squeezed(grid.headings[columns[0]]) == "point")
    ):
        return grid.names(columns)
    names, named_by = grid.names(columns), len(columns)
    known = [column for column in grid.find("point") if not headings.is_a(grid.headings[column], "channel")]
    others = [column for column in grid.free() if column not in known and headings.is_identifier(grid.headings[column])]
    for other in (*known, *others):
        ids = categories_of(grid.labels(other))
        if len(ids.categories) < 2 or grid.holds_other_numbers(other):
            continue
        if not _tells_apart(grid, names, ids, times, at_once=other in others):
            continue
        names = renamed_apart(grid, names, ids, "{} {}") if columns else grid.names([other])
        columns = grid.use("point", [*columns, other])
    if len(columns) > named_by:
        grid.uses_owner = False
        grid.notes.append(
            f"To name the points alike in every file, give --map point={'+'.join(map(grid.label, columns))}."
        )
    return names


def _tells_apart(grid: Grid, names: pd.Categorical, ids: pd.Categorical, times: np.ndarray, *, at_once: bool) -> bool:
    """Whether a name has several ids. Under an unknown heading, ids that follow each other may number the downloads."""
    rows = pd.DataFrame({"name": names.codes, "id": ids.codes, "time": times})[grid.kept & (ids.codes >= 0)]
    spans = rows.groupby(["name", "id"])["time"].agg(["min", "max", "size"]).sort_values("min")
    if not len(spans) or spans["size"].median() < 2:  # a number for each row or each round
        return False
    earlier = spans["max"].groupby("name").cummax().groupby("name").shift()
    return bool((spans["min"] < earlier).any() if at_once else earlier.notna().any())


def names_a_point(grid: Grid, column: int, *, loads: bool) -> bool:
    """With one column of readings, `PZ-4` is the point, but `level` may head the file of every piezometer."""
    heading = grid.headings[column]
    if grid.facts.channels or grid.facts.serial:
        return not grid.options.name and not is_quantity(heading)
    return not grid.options.name and bool(
        is_tag(heading) or _is_site_wide(heading) or (loads and heading and not is_quantity(heading))
    )


def _is_site_wide(heading: str) -> bool:
    """A load, unless the heading is also what a piezometer's own level or temperature is called."""
    load = load_named(heading)
    return bool(load) and not headings.is_a(heading, "condition") and (load != "temperature" or "气温" in heading)


def column_names(grid: Grid, owners: pd.Categorical, columns: list[int], *, loads: bool) -> dict[int, list[str]]:
    """Each column's point, for each owner of rows. Headings such as `X` and `Y` need the owner's name before them."""
    labels = _without_units(grid, columns)
    for label, count in Counter(labels.values()).items():
        if count > 1:
            same = " and ".join(f"#{column + 1}" for column in columns if labels[column] == label)
            fix = "Rename one, or join the row that tells them apart with --header-row, given twice"
            raise grid.error(f"columns {same[:100]} are both headed {label!r}. {fix}.")
    owned = _owned(grid, owners, labels, loads=loads)
    grid.uses_owner = grid.uses_owner and bool(owned)
    if "point" in grid.used and not owned:
        grid.logger = owners.categories[0]
    return {
        column: [f"{owner} {label}" if column in owned else label for owner in owners.categories]
        for column, label in labels.items()
    }


def _owned(grid: Grid, owners: pd.Categorical, labels: dict[int, str], *, loads: bool) -> set[int]:
    facts, tagged = grid.facts, any(map(is_tag, labels.values()))
    if grid.options.name or len(owners.categories) > 1 or facts.numbered:
        return set(labels)
    if "point" in grid.used:
        whole_site = headings.squeezed(grid.headings[grid.used["point"][0]]) in ("site", "location")
        return (
            set(labels) if facts.channels or not tagged or (is_tag(owners.categories[0]) and not whole_site) else set()
        )
    if facts.serial or (facts.location and facts.channels):
        return {column for column, label in labels.items() if facts.location or facts.serial not in label}
    if facts.location and not tagged:
        return {column for column, label in labels.items() if not _is_site_wide(label)}
    # In PZ-4.csv, `level` and `temperature` are that piezometer's; in loads.csv they are the site's.
    of_instrument = is_tag(re.sub(r"(19|20)\d\d.*", "", grid.owner)) and not loads
    general = ["value"] if tagged else ["value", "quantity", *["condition"] * of_instrument]
    return {
        column for column in labels if headings.is_a(grid.headings[column], *general) and not is_tag(labels[column])
    }


def _without_units(grid: Grid, columns: list[int]) -> dict[int, str]:
    """Headings less their units, except where only the unit tells two apart."""
    bare = {}
    for column in columns:
        first, *others = grid.header.parts[column] or (grid.label(column),)
        words = [first, *(part for part in others if not headings.is_unit(part))]
        bare[column] = headings.without_unit(" ".join(words))
    counts = Counter(bare.values())
    return {column: tidy_name(grid.described(column) if counts[bare[column]] > 1 else bare[column]) for column in bare}
