"""The small picture beside a matter."""

import numpy as np

from truegauge.archive.publication import Scope
from truegauge.detectors.flags import REVIEW
from truegauge.report.columns import Columns, calm_range, extremes, take
from truegauge.report.events import Span
from truegauge.report.period import Period, moment_at

WIDTH, HEIGHT = 150, 44
READINGS_BEFORE = 30  # at least


def spark_scope(span: Span, interval: int, period: Period) -> Scope:
    """The time around a matter that its picture shows."""
    end = min(span.end, period.last)
    room = max(READINGS_BEFORE * interval, 2 * (end - span.start), 1)
    first = max(span.start - room, min(period.earliest, span.start))
    return Scope(None, moment_at(first), moment_at(min(end + room // 2, period.last) + 1))


def spark(readings: Columns, span: Span, until: int | None) -> tuple[str, str] | None:
    """SVG paths of the kept readings, and of those within the span. A silence is drawn `until` a later time."""
    readings = take(readings, (readings["flag"] <= REVIEW) & (np.abs(readings["value"]) < 1e300))
    time, value = readings["time"], readings["value"]
    if len(time) < 2:
        return None
    own = (time >= span.start) & (time <= span.end)
    chosen = extremes(value, WIDTH)
    chosen[np.flatnonzero(own)[[0, -1]] if own.any() else []] = True
    low, high = calm_range(value)
    low, high = value[own].min(initial=low), value[own].max(initial=high)
    right = time[-1] if until is None else min(max(time[-1], until), 2 * time[-1] - time[0])
    x = 3 + (WIDTH - 6) * ((time - time[0]) / max(right - time[0], 1))
    y = 3 + (HEIGHT - 6) * ((high - value.clip(low, high)) / (high - low) if high > low else 0.5 + 0 * value)

    def path(rows: np.ndarray) -> str:
        places = " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x[rows], y[rows], strict=True))
        return f"M{places}h0" if places else ""

    return path(chosen), path(chosen & own)
