"""Networks under OpenVINO. Each is converted once, and after that loads without PyTorch."""

from __future__ import annotations

import logging
import sys
import threading
import warnings
from pathlib import Path

import numpy as np

from teachable_models.runtimes import Blueprint, Network
from teachable_models.weights import cached_folder, digest

# OpenVINO reports each import and conversion to Google Analytics, unless this package is missing.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13 as ops  # noqa: E402

_VERSION = 1  # Of the networks and their conversion.
_OPTIONS = {
    "PERFORMANCE_HINT": "LATENCY",
    "ENABLE_CPU_PINNING": False,  # The other nodes need the cores too.
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": "256",  # Activations become 8-bit in groups, so outliers do no harm.
}


def load(blueprint: Blueprint) -> Network:
    def save(folder: Path) -> None:
        logging.getLogger(__name__).warning(f"Converting {blueprint.module} for OpenVINO, once.")
        openvino.save_model(quantized(convert(blueprint)), folder / "model.xml", compress_to_fp16=False)

    recipe = digest(blueprint.weights.id, blueprint.inputs, _VERSION, openvino.__version__)
    return compiled(cached_folder(f"{blueprint.module}-{recipe}", save) / "model.xml")


def convert(blueprint: Blueprint) -> openvino.Model:
    from teachable_models.runtimes.networks import build, example_inputs

    shapes = [[max(length, -1) for length in shape] for shape, _ in blueprint.inputs]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Tracing warns of each size that it takes for a constant.
        return openvino.convert_model(build(blueprint), example_input=example_inputs(blueprint), input=shapes)


def quantized(model: openvino.Model) -> openvino.Model:
    """Round the weights of every linear layer to 8 bits, with a scale for each output."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "MatMul" and node.get_attributes()["transpose_b"]:
            source = node.input_value(1).get_node()
            if source.get_type_name() == "Constant":
                scales = np.abs(source.data).max(axis=-1, keepdims=True) / 127 + np.float32(1e-12)
                levels, zeros = np.rint(source.data / scales) + 128, np.full(scales.shape, 128)
                levels, zeros = (ops.convert(ops.constant(a.astype("u1")), "f32") for a in (levels, zeros))
                weights = ops.multiply(ops.subtract(levels, zeros), ops.constant(scales))
                node.input(1).replace_source_output(weights.output(0))
    return model


def compiled(model: openvino.Model | Path) -> Network:
    network = openvino.Core().compile_model(model, "CPU", _OPTIONS)
    request, lock = network.create_infer_request(), threading.Lock()

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        with lock:
            return list(request.infer(inputs).to_tuple())

    return run
