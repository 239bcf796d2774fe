"""How well `Perception` cuts out the things of labelled frames, upright and turned.

Usage: python benchmarks/finding_anywhere.py FOLDER... [--models] [--turns 0 90 180] [--voxel 0.005]

Each frame is a new scene, and says nothing of which way is up. Things of under 200 pixels are left out.
"""

import argparse
import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from object_views import Frame
from teachable import Perception, Settings
from teachable.evaluation.labelled_frames import MATCHED_F, ROUGH_F, LabelledFrames, overlaps

MIN_PIXELS = 200


def turned(frame: Frame, labels: np.ndarray, degrees: int) -> tuple[Frame, np.ndarray]:
    """Rotate the picture and the points about the optical axis."""
    points, colors = frame.points, frame.colors
    for _ in range(degrees // 90):
        points, colors, labels = (np.rot90(image) for image in (points, colors, labels))
        points = points[..., [1, 0, 2]] * (1, -1, 1)
    return Frame(points, colors), labels


def thinned(frame: Frame, side: float) -> tuple[Frame, np.ndarray]:
    """Return the means of the points in each voxel, and each pixel's voxel, which is -1 in a hole."""
    seen, voxels = frame.points[..., 2] > 0, np.full(frame.points.shape[:2], -1)
    voxels[seen] = np.unique(np.floor(frame.points[seen] / side) @ (1, 1e4, 1e8), return_inverse=True)[1]
    sums = [np.bincount(voxels[seen], column) for column in (*frame.points[seen].T, *frame.colors[seen].T)]
    means = np.column_stack(sums) / np.bincount(voxels[seen])[:, None]
    return Frame(means[:, :3], means[:, 3:].astype(np.uint8)), voxels.ravel()


def measure(frames: LabelledFrames, degrees: int, args: argparse.Namespace) -> str:
    settings = Settings.from_parameters({"models": args.models, "learning": False})
    best, spurious = [], []
    with tempfile.TemporaryDirectory() as folder, Perception(folder, settings) as robot:
        chosen = (each for each in frames if args.without not in each.name and each.labels is not None)
        for number, labelled in enumerate(itertools.islice(chosen, 0, None, args.every)):
            frame, labels = turned(labelled.frame, labelled.labels, degrees)
            if args.voxel:
                frame, voxels = thinned(frame, args.voxel)
                labels = labels * (voxels >= 0).reshape(labels.shape)
            segments = [
                item.view.indices for item in robot.observe(replace(frame, stamp=60.0 * number)).objects
            ]
            if args.voxel:
                segments = [np.flatnonzero(np.isin(voxels, segment)) for segment in segments]
            numbers, f = overlaps(segments, labels)
            best += f.max(axis=0, initial=0)[np.bincount(labels.ravel())[numbers] >= MIN_PIXELS].tolist()
            spurious.append((f.max(axis=1, initial=0) <= ROUGH_F).sum())
    shares = f"{np.mean(np.array(best) > MATCHED_F):.2f} / {np.mean(np.array(best) > ROUGH_F):.2f}"
    return f"{len(best)} | {shares} | {np.mean(spurious):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--models", action="store_true", help="with the pretrained models")
    parser.add_argument(
        "--turns", type=int, nargs="+", choices=(0, 90, 180, 270), default=[0], help="degrees"
    )
    parser.add_argument("--voxel", type=float, metavar="METRES", help="thin the frames, and score no holes")
    parser.add_argument("--every", type=int, default=1, help="take one in so many frames")
    parser.add_argument("--without", default="/", help="leave out the frames with this in their names")
    args = parser.parse_args()
    print("| Frames | Turned | Things | Cut out / roughly | Spurious |\n|---|---|---|---|---|")
    for folder, degrees in itertools.product(args.folders, args.turns):
        name = Path(*folder.parts[-2:])
        print(f"| {name} | {degrees} | {measure(LabelledFrames(folder), degrees, args)} |", flush=True)
    print()


if __name__ == "__main__":
    main()
