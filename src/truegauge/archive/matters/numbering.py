"""Keeping each matter's number from run to run, though its start, its end or its kind may shift."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from truegauge.archive.matters.parts import NEAR, Part


class Known(NamedTuple):
    """A part as the last run left it."""

    matter: int
    found: bool
    part: Part


class Numbered(NamedTuple):
    matter: int
    parts: list[Part]
    continues: list[int]
    """The earlier matters that it goes on from, which are several after a merger."""


def numbered(
    groups: Sequence[list[Part]], known: Sequence[Known], intervals: Mapping[str, int], unused: int
) -> list[Numbered]:
    """Give each group the oldest number that it continues, or else a new one from `unused` on."""
    by_name, exact = defaultdict(list), {}
    for at, group in enumerate(groups):
        for part in group:
            by_name[part.name].append((at, part))
            exact[_identity(part)] = at

    def near(old: Part) -> Iterator[tuple[int, Part]]:
        # The date of a change is an estimate, and later readings can move it. A reading's own time cannot move.
        reach = NEAR * intervals.get(old.name, 0) if old.event and not old.is_outage else 0
        found = (pair for pair in by_name[old.name] if pair[1].topic == old.topic and old.gap_to(pair[1]) <= reach)
        return iter(sorted(found, key=lambda pair: abs(pair[1].start - old.start)))

    earlier: dict[int, set[int]] = defaultdict(set)
    for matter, found, old in known:
        heir = exact.get(_identity(old))
        if heir is None and found:
            heir = next((at for at, new in near(old) if (new.reason, new.event) == (old.reason, old.event)), None)
        if heir is not None:
            earlier[heir].add(matter)
    # What is left of the old may have turned into something of another kind that is new here.
    continued, taken = set().union(*earlier.values()), set(earlier)
    for matter, found, old in known:
        if found and matter not in continued:
            heir = next((at for at, _ in near(old) if at not in taken), None)
            if heir is not None:
                earlier[heir].add(matter)

    numbers: dict[int, int] = {}
    given: set[int] = set()
    fresh = count(unused)
    for at in sorted(earlier, key=lambda at: (-len(groups[at]), at)):  # of a split, the larger side keeps the number
        if free := earlier[at] - given:
            numbers[at] = min(free)
            given.add(numbers[at])
    return [Numbered(numbers.get(at) or next(fresh), group, sorted(earlier[at])) for at, group in enumerate(groups)]


def _identity(part: Part) -> tuple[object, ...]:
    return part.name, part.reason, part.event, part.start, part.topic
