"""Time the pretrained models on one core, beside plain PyTorch in the same run.

Without --runtimes: what a crop and a tap cost as shipped, and under PyTorch at the models' published sizes.
With it: SigLIP at 224 pixels under each runtime, which also needs `pip install onnx onnxruntime`.
Times are CPU seconds, the least of a few runs.
"""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from object_views import find_views
from teachable.simulation import SimulatedCamera, facing_table, make_room
from teachable_models import runtimes, sam
from teachable_models.models import DINOV2_SIDE, SIGLIP_SIDE, Models
from teachable_models.pictures import normalized, squared, unit
from teachable_models.runtimes import Blueprint, Network
from teachable_models.weights import DINOV2, SAM, SIGLIP, Weights

BATCH = 4
NETWORKS = {
    "SiglipPictures": (SIGLIP, 224, SIGLIP_SIDE),
    "Dinov2": (DINOV2, 224, DINOV2_SIDE),
    "Sam": (SAM, 1024, sam.SIDE),
}


def seconds(call: Callable[..., object], *inputs: object, runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        call(*inputs)
        times.append(time.process_time() - start)
    return min(times)


def blueprint(module: str, side: int, batch: int = 1) -> Blueprint:
    points = (((-2, 2), "float32"), ((-2,), "int64")) if module == "Sam" else ()
    return Blueprint(
        module, Weights.find(NETWORKS[module][0]), (((batch, 3, side, side), "float32"), *points)
    )


def time_network(runtime: runtimes.Runtime, module: str, side: int) -> float:
    plan = blueprint(module, side)
    inputs = [np.ones(np.abs(shape), kind) for shape, kind in plan.inputs]
    return seconds(runtime(plan), *inputs, runs=2 if side > 500 else 3)


def time_shipped() -> None:
    print("network | PyTorch, published size | PyTorch, our size | shipped | times as fast")
    for module, (_, published, ours) in NETWORKS.items():
        plain, same = (time_network(runtimes.pytorch, module, side) for side in (published, ours))
        fast = time_network(runtimes.openvino, module, ours)
        print(f"{module} | {plain:.3f} | {same:.3f} | {fast:.3f} | {plain / fast:.1f}, {same / fast:.1f}")


def candidates(batch: int) -> Iterator[tuple[str, Network]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    from teachable_models.runtimes import networks, with_openvino

    plan = blueprint("SiglipPictures", 224, batch)
    module = networks.build(plan)
    yield "PyTorch", lambda x: module(torch.from_numpy(x))
    small = torch.ao.quantization.quantize_dynamic(module, {torch.nn.Linear})
    yield "PyTorch, 8 bits", lambda x: small(torch.from_numpy(x))
    with tempfile.TemporaryDirectory() as folder:
        paths = {"ONNX Runtime": Path(folder, "32.onnx"), "ONNX Runtime, 8 bits": Path(folder, "8.onnx")}
        torch.onnx.export(
            module, networks.example_inputs(plan), paths["ONNX Runtime"], input_names=["x"], dynamo=False
        )
        quantize_dynamic(*paths.values(), op_types_to_quantize=["MatMul"], per_channel=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        for name, path in paths.items():
            session = onnxruntime.InferenceSession(path, options)
            yield name, lambda x, session=session: session.run(None, {"x": x})
    model = with_openvino.convert(plan)
    yield "OpenVINO", with_openvino.compiled(model)
    yield "OpenVINO, 8 bits", with_openvino.compiled(with_openvino.quantized(model))


def time_runtimes() -> None:
    views = find_views(SimulatedCamera().render(make_room(), facing_table()).frame)[:BATCH]
    pictures = np.concatenate([normalized(squared(view.crop, 224)[0], 0.5, 0.5) for view in views])
    print("runtime | batch | seconds a crop | cosine to PyTorch's embedding")
    for batch in (1, BATCH):
        reference = None
        for name, network in candidates(batch):
            embedding = unit(np.asarray(network(pictures[:batch])[0][0]))
            reference = embedding if reference is None else reference
            each = seconds(network, pictures[:batch], runs=3 if batch == 1 else 1) / batch
            print(f"{name} | {batch} | {each:.3f} | {embedding @ reference:.4f}", flush=True)


def time_tap() -> None:
    models, frame = Models(), SimulatedCamera().render(make_room(), facing_table()).frame
    models.warm_up()
    left, top, right, bottom = find_views(frame)[0].crop.bounds
    start = time.monotonic()
    models.outline(frame.colors, np.array([left + right, top + bottom]) // 2)
    print(f"A tap took {time.monotonic() - start:.2f} s on the clock, on all cores.")
    for _ in range(3):
        start = time.monotonic()
        models.segment(frame)
        print(f"A key frame took {time.monotonic() - start:.2f} s.")
    print(f"The process has taken up to {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runtimes", action="store_true", help="compare the runtimes")
    parser.add_argument("--tap", action="store_true", help="time a tap and key frames, and tell the memory")
    args = parser.parse_args()
    if args.tap:
        time_tap()
    else:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.environ["OMP_NUM_THREADS"] = "1"
        time_runtimes() if args.runtimes else time_shipped()
