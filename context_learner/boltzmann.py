"""The Boltzmann machines of Doğan, Çelikkanat and Kalkan, as published: iRBM, diBM and stacked iRBM."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from context_learner.settings import ContextSettings
from context_learner.units import Unit

PATIENCE = math.exp(-0.5)
"""The paper's t^iRBM."""
LEARNING_RATE = 0.1
INITIAL_DEVIATION = 0.01
"""The paper gives neither. With these two it finds as many units on SUN RGB-D as it reports."""
SMALLEST_SUM = 0.1
"""Eq. 5 inverts a sum that can be zero, so sums nearer to zero count as this."""
MAX_UNITS = 256
"""The paper sets no limit, but memory must be bounded."""
LAYER_PATIENCE = 0.1
"""The paper's t^diBM."""
MAX_LAYERS = 8
"""The paper sets no limit, but memory must be bounded."""
MEAN_FIELD_STEPS = 5
"""More of them change no score."""
OUT_OF_PLACE = 0.15
ELSEWHERE = 4.0
"""An object is out of place below this probability, if it is this many times as likely in another context."""


def weight_change(visible: np.ndarray, weights: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Eq. 1 with one step of contrastive divergence.

    Args:
        visible: (V,) the clamped input.
        weights: (V, H).
        noise: (H + V,) uniform numbers, which sample the hidden units and then the reconstruction.
    """
    hidden = expit(visible @ weights)
    sampled = noise[: len(hidden)] < hidden
    reconstruction = noise[len(hidden) :] < expit(weights @ sampled)
    negative = np.outer(reconstruction, expit(reconstruction @ weights))
    return LEARNING_RATE * (np.outer(visible, hidden) - negative)


def weakest_confidence(weights: np.ndarray) -> float:
    """The minimum over visible units of Eq. 2. Eq. 3 is its exponential over Z0, which cancels in Eq. 4."""
    return float(weights.max(axis=1).min())


def new_unit_weights(weights: np.ndarray) -> np.ndarray:
    """Eq. 5: the (V,) inverse of each visible unit's summed weights."""
    sums = weights.sum(axis=1)
    return 1 / np.copysign(np.maximum(np.abs(sums), SMALLEST_SUM), sums)


def closest_distance(weights: np.ndarray) -> float:
    """The least of Eq. 7 and 8 over pairs of hidden units: symmetric KL divergence of softmaxed weights."""
    logs = log_softmax(weights, axis=0)
    cross = np.exp(logs).T @ logs
    divergence = np.diag(cross)[:, None] - cross
    return float((divergence + divergence.T)[np.triu_indices(len(cross), 1)].min() / 2)


@dataclass
class IncrementalRBM:
    """A layer with V inputs and H hidden units.

    Attributes:
        weights: (V, H). There are no biases.
        baseline: `weakest_confidence` when the layer last grew.
    """

    weights: np.ndarray
    baseline: float

    @classmethod
    def with_one_unit(cls, inputs: int, random: np.random.Generator) -> IncrementalRBM:
        weights = random.normal(0, INITIAL_DEVIATION, (inputs, 1))
        return cls(weights, weakest_confidence(weights))

    @property
    def size(self) -> int:
        return int(self.weights.shape[1])

    def activate(self, visible: np.ndarray) -> np.ndarray:
        """Return the (H,) probability of each hidden unit."""
        return np.asarray(expit(visible @ self.weights))

    def widen(self, inputs: int, random: np.random.Generator) -> None:
        """Give random weights to inputs that are new."""
        if inputs > len(self.weights):
            rows = random.normal(0, INITIAL_DEVIATION, (inputs - len(self.weights), self.size))
            self.weights = np.vstack([self.weights, rows])

    def learn(self, visible: np.ndarray, random: np.random.Generator) -> None:
        """Algorithm 1: update the weights, and add a unit if confidence has dropped (Eq. 4)."""
        noise = random.random(sum(self.weights.shape))
        self.weights = self.weights + weight_change(visible, self.weights, noise)
        if weakest_confidence(self.weights) < self.baseline + math.log(PATIENCE) and self.size < MAX_UNITS:
            self.weights = np.column_stack([self.weights, new_unit_weights(self.weights)])
            self.baseline = weakest_confidence(self.weights)


class LayeredNetwork:
    """Logistic layers without biases; `weights[i]` is (units below, units of layer i)."""

    def __init__(self, weights: Sequence[np.ndarray]) -> None:
        self.weights = weights

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> LayeredNetwork:
        weights = [arrays[f"weights_{layer}"] for layer in range(MAX_LAYERS) if f"weights_{layer}" in arrays]
        inputs = labels
        for matrix in weights:
            if matrix.ndim != 2 or len(matrix) != inputs:
                raise ValueError(f"weights of shape {matrix.shape} do not fit {inputs} inputs")
            inputs = matrix.shape[1]
        return cls(weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"weights_{layer}": matrix.copy() for layer, matrix in enumerate(self.weights)}

    @property
    def presence(self) -> np.ndarray:
        return self.downward(np.eye(self.weights[0].shape[1]), 0)

    def activate(self, scene: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.weights[0][scene].sum(axis=0)))

    def out_of_place(
        self, scene: np.ndarray, active: list[int], given: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        presence = self.presence[:, scene]
        here = presence[active].max(axis=0)
        odd = np.flatnonzero((here < OUT_OF_PLACE) & (presence.max(axis=0) > ELSEWHERE * here))
        odd = odd[np.argsort(here[odd], kind="stable")]
        return scene[odd], here[odd]

    def mean_field(self, scene: np.ndarray) -> list[np.ndarray]:
        """Return each hidden layer's activity with the scene clamped, as in a deep Boltzmann machine.

        Each layer was trained as an RBM, to explain its neighbour alone. So one between two others takes the
        mean of their inputs, as Salakhutdinov and Hinton do when they join RBMs.
        """
        layers = [self.activate(scene)]
        for matrix in self.weights[1:]:
            layers.append(expit(layers[-1] @ matrix))
        from_scene, top = self.weights[0][scene].sum(axis=0), len(layers) - 1
        for _ in range(MEAN_FIELD_STEPS if top else 0):
            for depth in reversed(range(top)):
                below = layers[depth - 1] @ self.weights[depth] if depth else from_scene
                layers[depth] = expit((below + self.weights[depth + 1] @ layers[depth + 1]) / 2)
            layers[top] = expit(layers[top - 1] @ self.weights[top])
        return layers

    def predict(self, scene: np.ndarray) -> np.ndarray:
        """Reconstruct from the first layer. Little of a scene reaches the top, so nothing could come back."""
        return self.downward(self.mean_field(scene)[0], 0)

    def downward(self, activity: np.ndarray, layer: int) -> np.ndarray:
        """Turn the (..., H) activity of a layer into (..., V) probabilities of the visible units."""
        for matrix in self.weights[layer::-1]:
            activity = expit(activity @ matrix.T)
        return activity


class PublishedMachine:
    """A pile of incremental RBMs. The three methods differ in which layers learn, and when one is added."""

    def __init__(self, settings: ContextSettings, seed: int) -> None:
        self.settings = settings
        self.seed = seed
        self.layers: list[IncrementalRBM] = []
        self.top_baseline = 0.0  # r_f of Eq. 6
        self.scenes = 0
        self.last_id = 0
        # By unit, in the order of their birth, which gives their ids:
        self.unit_layers = np.zeros(0, np.int64)
        self.unit_scenes = np.zeros(0, np.int64)

    def learn(self, scene: np.ndarray, labels: int, names: Mapping[int, str]) -> dict[int, int]:
        random = np.random.default_rng([self.seed, self.scenes])
        self.scenes += 1
        if not self.layers:
            self._add_layer(labels, random)
        top_size = self.layers[-1].size
        activity = np.zeros(labels)
        activity[scene] = 1
        for depth, layer in enumerate(self.layers):
            layer.widen(len(activity), random)
            size = layer.size
            if self.settings.method != "stacked_irbm" or layer is self.layers[-1]:
                layer.learn(activity, random)
            if layer.size > size:
                self._register_unit(depth)
            activity = layer.activate(activity)
            self.unit_scenes[np.flatnonzero(self.unit_layers == depth)[activity.argmax()]] += 1
        top = self.layers[-1]
        if top_size < top.size == 2:
            self.top_baseline = closest_distance(top.weights)
        elif top.size >= 2 and len(self.layers) < MAX_LAYERS and self._needs_layer():
            self._add_layer(top.size, random)
        return {}

    def _needs_layer(self) -> bool:
        """Eq. 9 for diBM; section III-C for stacked iRBM, whose first layer has none to compare with."""
        top = self.layers[-1]
        if self.settings.method == "dibm":
            return closest_distance(top.weights) < LAYER_PATIENCE * self.top_baseline
        if self.settings.method == "irbm" or self.scenes % self.settings.scenes_per_layer:
            return False
        return len(self.layers) == 1 or closest_distance(top.weights) < closest_distance(
            self.layers[-2].weights
        )

    def _add_layer(self, inputs: int, random: np.random.Generator) -> None:
        self._register_unit(len(self.layers))
        self.layers.append(IncrementalRBM.with_one_unit(inputs, random))
        self.top_baseline = 0.0

    def _register_unit(self, layer: int) -> None:
        self.unit_layers = np.append(self.unit_layers, layer)
        self.unit_scenes = np.append(self.unit_scenes, 0)
        self.last_id = len(self.unit_layers)

    def drop_label(self, label: int, heir: int | None, names: Mapping[int, str]) -> dict[int, int]:
        weights = self.layers[0].weights.copy()
        if heir is not None:
            weights[heir] = np.maximum(weights[heir], weights[label])
        self.layers[0].weights = np.delete(weights, label, axis=0)
        return {}

    def network(self) -> LayeredNetwork:
        return LayeredNetwork([layer.weights for layer in self.layers])

    def units(self) -> list[Unit]:
        """A unit's parent is the one above to which it has the largest weight."""
        if not self.layers or not len(self.layers[0].weights):
            return []
        units = []
        ids = [(np.flatnonzero(self.unit_layers == depth) + 1).tolist() for depth in range(len(self.layers))]
        for depth, layer in enumerate(self.layers):
            parents: list[int | None] = [None] * layer.size
            if layer is not self.layers[-1]:
                parents = [ids[depth + 1][above] for above in self.layers[depth + 1].weights.argmax(axis=1)]
            presence = self.network().downward(np.eye(layer.size), depth)
            for unit, parent, row in zip(ids[depth], parents, presence, strict=True):
                units.append(Unit(unit, depth, parent, row, int(self.unit_scenes[unit - 1])))
        return units

    def state(self) -> dict[str, np.ndarray]:
        return {
            **self.network().arrays(),
            "baselines": np.array([layer.baseline for layer in self.layers]),
            "top_baseline": np.array(self.top_baseline),
            "scenes": np.array(self.scenes),
            "unit_layers": self.unit_layers.copy(),
            "unit_scenes": self.unit_scenes.copy(),
        }

    def restore(self, state: Mapping[str, np.ndarray], labels: int) -> None:
        weights = LayeredNetwork.from_arrays(state, labels).weights
        self.layers = [
            IncrementalRBM(*pair) for pair in zip(weights, state["baselines"].tolist(), strict=True)
        ]
        self.top_baseline = state["top_baseline"].item()
        self.scenes = state["scenes"].item()
        self.unit_layers, self.unit_scenes = state["unit_layers"], state["unit_scenes"]
        self.last_id = len(self.unit_layers)
        if np.bincount(self.unit_layers).tolist() != [layer.size for layer in self.layers]:
            raise ValueError("its units do not fit its weights")
