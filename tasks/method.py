"""The stages of both methods as Prefect tasks, in the order in which they run.

A pipeline in `detectors` hands each task a batch: one of its functions, with the arrays of many points or buoys.
"""

from typing import Any

from prefect import Task

from truegauge.tasks.retrying import Call, task_named

TASKS: dict[str, Task[[Call], Any]] = {}


def _stage(name: str, description: str) -> Task[[Call], Any]:
    TASKS[name] = task_named(name).with_options(description=description)
    return TASKS[name]


screen = _stage(
    "screen", "Set aside what is no reading or no position: blanks, codes, impossible values and conflicts."
)
distance = _stage("distance", "Dams: compare points by value, increment and growth rate, with entropy weights.")
zoning = _stage("zoning", "Dams: group like points into zones with fuzzy c-means.")
predict = _stage(
    "predict",
    "Dams: give each reading an expected value and a scale, from its neighbours in time, witnesses and loads.",
)
candidates = _stage(
    "candidates", "Dams: order each point's readings with OPTICS, and take the least reachable as candidates."
)
confirmation = _stage("confirmation", "Dams: confirm the candidates by their local outlier factor.")
consensus = _stage(
    "consensus", "Dams: ask the zone and the loads whether a confirmed reading is an error or real movement."
)
behaviour = _stage("behaviour", "Dams: fit each point's behaviour model, and find the changes that last.")
adbscan = _stage(
    "adbscan", "Buoys: cluster the fixes with an adaptive ε. The clusters are stations, and the noise may be errors."
)
incidents = _stage("incidents", "Buoys: follow each buoy from station to station, and name what happened in between.")
offsets = _stage("offsets", "Buoys: describe each station's swing, and its offset from the sinker.")
