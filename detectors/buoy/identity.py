"""Which aid each fix belongs to. A transponder can be moved to another aid, and two aids can share a name."""

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.moorings import ALWAYS, dates
from truegauge.detectors.buoy.service import OPEN
from truegauge.detectors.buoy.tables import microseconds


def aid_names(fixes: pd.DataFrame, moorings: pd.DataFrame | None, fleet: pd.DataFrame | None = None) -> pd.Categorical:
    """The name under which each fix is checked.

    It is the aid that the register gives the fix's MMSI at that time. Otherwise it is the fix's own name, followed by
    the MMSI if that name is also used by another transponder. If `fixes` are only a part of the fleet's, `fleet`
    has each `buoy` and `mmsi` of them all.
    """
    if "mmsi" not in fixes or fixes["mmsi"].isna().all():
        return pd.Categorical(fixes["buoy"])
    carriers = _carriers(moorings)
    known = (fixes if fleet is None else fleet)[["buoy", "mmsi"]].drop_duplicates().dropna().astype("str")
    # A transponder that the register gives to another aid does not use its own name.
    elsewhere = [mmsi in carriers and buoy not in carriers[mmsi][1] for buoy, mmsi in known.to_numpy()]
    users = known["buoy"][~np.array(elsewhere, bool)]
    shared = {*users[users.duplicated()]}
    # Nor is a stranger taken for an aid whose transponder the register names.
    shared |= {aid for _, aids in carriers.values() for aid in aids}

    time, codes = microseconds(fixes["time"]), np.empty(len(fixes), np.int32)
    names: dict[str, int] = {}
    groups = fixes.groupby(["buoy", "mmsi"], observed=True, dropna=False, sort=False).ngroup()
    for rows in groups.groupby(groups).indices.values():
        buoy, mmsi = str(fixes["buoy"].iloc[rows[0]]), fixes["mmsi"].iloc[rows[0]]
        own = f"{buoy} ({mmsi})" if buoy in shared and pd.notna(mmsi) else buoy
        since, aids = carriers.get(str(mmsi), ([ALWAYS], [own]))
        # Before the register's first date, the transponder is taken to be on the first aid that it names.
        at = (np.searchsorted(since, time[rows], "right") - 1).clip(0)
        codes[rows] = np.array([names.setdefault(aid or f"{buoy} ({mmsi})", len(names)) for aid in aids])[at]
    named = pd.Categorical.from_codes(codes, pd.Index(list(names), dtype="str")).remove_unused_categories()
    return named.reorder_categories(sorted(named.categories))


def handovers(register: pd.DataFrame | None) -> list[tuple[str, int]]:
    """Each MMSI that went to another aid or to none, and when."""
    return [(mmsi, time) for mmsi, (since, _) in _carriers(register).items() for time in since[1:] if time != OPEN]


def _carriers(register: pd.DataFrame | None) -> dict[str, tuple[list[int], list[str]]]:
    """For each MMSI, the times at which it changed aid, and the aid from then on. An empty name stands for none."""
    if register is None or "mmsi" not in register:
        return {}
    rows = register[["buoy", "mmsi"]].astype("str").assign(laid=dates(register, "laid", ALWAYS)).dropna()
    carriers = {}
    for mmsi, own in rows.sort_values("laid").groupby("mmsi"):
        since, aids = own["laid"].tolist(), own["buoy"].tolist()
        # Once its last aid has another transponder, it stands for no aid.
        later = rows["laid"][(rows["buoy"] == aids[-1]) & (rows["laid"] > since[-1])]
        carriers[str(mmsi)] = [*since, int(later.min()) if len(later) else OPEN], [*aids, ""]
    return carriers
