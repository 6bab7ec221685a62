"""What a matter looked like when a person saw it, and whether it has changed materially since."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from truegauge.archive.matters.parts import Part, headline
from truegauge.detectors.catalogue import Urgency

GROWTH = 1.5
GROWTH_ADRIFT = 3.0  # a buoy that is known to be adrift is expected to go on
# A dragged buoy is called off station until it has rested long enough. That is a new name, and no new fact.
SETTLES_AS = {"off-station": "moved"}

Outline = dict[tuple[str, str], float]
"""The size of each reason at each name."""


def outline_of(parts: Iterable[Part]) -> Outline:
    """Events of one kind add up, so that a second step beside the first is growth."""
    events: Outline = defaultdict(float)
    episodes: Outline = defaultdict(float)
    for part in parts:
        key, size = (part.name, part.reason), _magnitude(part)
        if part.event:
            events[key] += size
        else:
            episodes[key] = max(episodes[key], size)
    return {**episodes, **events}


def change_since(seen: Outline, parts: list[Part]) -> str | None:
    """How the parts go beyond what was seen, as the end of a sentence that begins "It has"."""
    main, now = headline(parts), outline_of(parts)
    settled = {(name, SETTLES_AS[reason]): size for (name, reason), size in seen.items() if reason in SETTLES_AS}
    seen = settled | seen
    names, reasons = {name for name, _ in seen}, {reason for _, reason in seen}
    telling = [part for part in parts if part.event] or parts
    for part in sorted(telling, key=lambda part: -part.urgency):
        if part.reason not in reasons and (part.event or part.urgency > Urgency.DOUBT):
            return f"become {part.reason}" if part is main else f"also become {part.reason}"
    if spread := sorted({part.name for part in parts} - names):
        return f"spread to {', '.join(spread)}"
    for part in telling:
        before, after = seen.get((part.name, part.reason)), now[part.name, part.reason]
        if before and after > before * (GROWTH_ADRIFT if part.reason == "adrift" else GROWTH):
            return f"grown to {after / before:.1f} times its size"
    return None


def _magnitude(part: Part) -> float:
    if part.is_outage or part.size is None:
        return 0
    return abs(part.size - 1 if part.is_ratio else part.size)


def as_json(outline: Outline) -> str:
    return json.dumps([[*key, size] for key, size in sorted(outline.items())])


def from_json(texts: Iterable[str], checked_names: Mapping[str, str]) -> Outline:
    """All that was seen on these occasions, under the names that the points have now."""
    seen: Outline = {}
    for text in texts:
        for name, reason, size in json.loads(text):
            key = checked_names.get(name, name), reason
            seen[key] = max(size, seen.get(key, 0))
    return seen
