"""The learned score: a few small neural networks, whose mean is the log odds that a candidate is a gross error.

`python -m truegauge.simulate.training` fits them to simulated records, and writes `network.json`.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

WEIGHTS = files(__package__) / "network.json"


def log_odds(features: np.ndarray) -> np.ndarray:
    *hidden, (weights, bias) = _layers()
    for layer_weights, layer_bias in hidden:
        features = np.maximum(features @ layer_weights + layer_bias, 0)
    return (features @ weights + bias).mean(axis=0)[:, 0]


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's weights and bias, with a first axis for the networks."""
    return [(np.array(weights), np.array(bias)) for weights, bias in json.loads(WEIGHTS.read_text("utf-8"))]
