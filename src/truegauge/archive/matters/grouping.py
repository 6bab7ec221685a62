"""Which parts are one real thing: first at each point or buoy, then across them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product

from truegauge.archive.matters.parts import NEAR, Part, Survey, headline
from truegauge.archive.matters.register import Relations
from truegauge.detectors.catalogue import Urgency
from truegauge.detectors.times import DAY

LONGEST_ROUND = 2 * DAY
# So many points, and such a share of a large site, do not change in one round by chance.
LEAST_TOGETHER, LEAST_SHARE = 3, 0.02

Pairs = Iterator[tuple[int, int]]


def grouped(survey: Survey, relations: Relations) -> list[list[Part]]:
    """The parts of each matter, earliest matter first."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and listing or deciding seldom needs it

    parts = survey.parts
    groups = DisjointSet(range(len(parts)))
    by_name = defaultdict(list)
    for at, part in enumerate(parts):
        by_name[part.name].append(at)
    for name, own in by_name.items():
        # An event speaks for its own readings, wherever other findings break them up.
        events = dict(_events_of_episodes(parts, own))
        by_name[name] = [at for at in own if at not in events]
        for pair in (*events.items(), *_following(parts, by_name[name], NEAR * survey.intervals.get(name, 0))):
            groups.merge(*pair)
    for name, other, *only in (*relations.twins, *relations.swaps):
        for one, two in product(by_name[name], by_name[other]):
            alike = parts[one].reason == parts[two].reason and only in ([], [parts[one].reason])
            if alike and parts[one].gap_to(parts[two]) <= 0:
                groups.merge(one, two)
    for pair in _in_one_round(survey, [sorted(group) for group in groups.subsets()], relations):
        groups.merge(*pair)
    found = ([parts[at] for at in group] for group in sorted(map(sorted, groups.subsets())))
    return [group for group in found if _needs_a_person(group)]


def _needs_a_person(parts: list[Part]) -> bool:
    """A fault that is over, and whose readings are rejected already, does not, unless it struck many points."""
    if any(part.readings or part.lasting or part.urgency > Urgency.FAULT for part in parts):
        return True
    return len({part.name for part in parts}) >= LEAST_TOGETHER


def _events_of_episodes(parts: list[Part], among: list[int]) -> Pairs:
    latest: dict[str, int] = {}
    for at in sorted(among, key=lambda at: (parts[at].start, not parts[at].event)):
        part = parts[at]
        if part.event:
            latest[part.reason] = at
        elif part.reason in latest and part.gap_to(parts[latest[part.reason]]) <= 0:
            yield at, latest[part.reason]


def _following(parts: list[Part], among: list[int], reach: int) -> Pairs:
    """The pairs that belong together, of parts given in order of their start."""
    recent: list[int] = []
    for at in among:
        recent = [earlier for earlier in recent if parts[earlier].end + reach >= parts[at].start]
        yield from ((earlier, at) for earlier in recent if _continues(parts[earlier], parts[at], reach))
        recent.append(at)


def _continues(earlier: Part, later: Part, reach: int) -> bool:
    """Whether a part that begins during another, or just after it, belongs to it."""
    # A jump in the course of a drift that still goes on is news of its own. A buoy away is one casualty throughout.
    is_news = earlier.kind == "dam" and earlier.event and earlier.lasting and later.start - earlier.start > reach
    return earlier.topic == later.topic and not is_news


def _in_one_round(survey: Survey, groups: list[list[int]], relations: Relations) -> Pairs:
    """Join things of one kind that begin together on one line, or at many points."""
    parts, many = survey.parts, max(LEAST_TOGETHER, LEAST_SHARE * len(survey.intervals))
    alike = defaultdict(list)
    for group in groups:
        main = headline([parts[at] for at in group])
        # Buoys that break away in one storm are separate casualties, but one receiver can silence them all.
        if main.name in survey.intervals and (main.kind == "dam" or main.is_outage):
            alike[main.topic, main.reason if main.event else ""].append((main.start, main.name, group[0]))
    for found in alike.values():
        for together in _rounds(sorted(found), survey.intervals):
            everywhere = len({name for name, _ in together}) >= many
            first: dict[str, int] = {}
            for name, at in together:
                yield first.setdefault("" if everywhere else relations.lines.get(name) or name, at), at


def _rounds(found: list[tuple[int, str, int]], intervals: Mapping[str, int]) -> Iterator[list[tuple[str, int]]]:
    together: list[tuple[str, int]] = []
    began = length = 0
    for start, name, at in found:
        own = min(intervals[name] // 2, LONGEST_ROUND)
        if not together or start - began > min(length, own):
            yield together
            together, began, length = [], start, own
        together.append((name, at))
    yield together
