"""Fit the dam method's learned score to simulated sites: `python -m truegauge.simulate.training`."""

import json
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from truegauge.detectors.dam import zoned
from truegauge.detectors.dam.score import network
from truegauge.detectors.dam.score.features import features_of
from truegauge.detectors.dam.screen.site import screen_site
from truegauge.detectors.dam.series import split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.stages import in_turn
from truegauge.simulate.sites import simulate_site

SITES = 1500
NETWORKS = 4  # one alone owes too much to its random start
LAYERS = (40, 20)
EPOCHS = {3e-3: 12, 1e-3: 6, 2e-4: 4}  # at each learning rate


def examples(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The features of one site's candidates, and whether each is an error."""
    readings, loads = simulate_site(seed)
    settings, error = DamSettings(), readings["error"].to_numpy()
    site = screen_site(split_points(readings)[0], split_points(loads, loads=True)[0], settings, in_turn)
    features, labels = [], []
    pools = zoned.zone(site, settings, in_turn).pools
    for evidence in zoned.gather_evidence(site.points, pools, site.rains, settings, in_turn):
        chosen = np.flatnonzero(evidence.candidates.chosen)
        features.append(features_of(evidence.predictions, chosen, evidence.lof).table.astype(np.float32))
        labels.append(error[evidence.predictions.point.series.rows[chosen]])
    return (np.vstack(features), np.concatenate(labels)) if features else examples(seed + 10**9)


def fit(features: np.ndarray, labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's weights and bias, with a first axis for the networks."""
    weights, biases = zip(*(_network(features, labels, seed) for seed in range(NETWORKS)), strict=True)
    layers = zip(zip(*weights, strict=True), zip(*biases, strict=True), strict=True)
    return [(np.array(weight), np.array(bias)[:, None]) for weight, bias in layers]


def _network(features: np.ndarray, labels: np.ndarray, seed: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The first layer takes the features as they are."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    scaled = (features - mean) / spread
    model = MLPClassifier(LAYERS, alpha=0.1, batch_size=512, random_state=seed)
    for rate, epochs in EPOCHS.items():
        model.learning_rate_init = rate
        vars(model).pop("_optimizer", None)  # or scikit-learn would keep the first rate
        for _ in range(epochs):
            model.partial_fit(scaled, labels, classes=[False, True])
    first = model.coefs_[0] / spread[:, None]
    return [first, *model.coefs_[1:]], [model.intercepts_[0] - mean @ first, *model.intercepts_[1:]]


def main(sites: int = SITES, path: Path = Path(str(network.WEIGHTS))) -> None:
    features, labels = map(np.concatenate, zip(*map(examples, range(sites)), strict=True))
    layers = [[part.astype(float).round(4).tolist() for part in layer] for layer in fit(features, labels)]
    path.write_text(json.dumps(layers, separators=(",", ":")) + "\n", "utf-8")
    print(f"Fitted to {len(labels):,} candidates, of which {labels.sum():,} are errors. Wrote {path}.")


if __name__ == "__main__":
    main()
