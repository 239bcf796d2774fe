"""Train the default segmenter on simulated scenes, and replace the package's network and classifiers.

It needs requirements/training.txt, 10 GB in FOLDER, and about four hours on two cores. Stop it at any time:
the same command goes on from the last checkpoint.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from object_views.segmentation import grouping, network
from training.classifiers import fit_classifiers
from training.learning import train
from training.network import export
from training.pictures import Pictures


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="for the pictures and the checkpoint")
    parser.add_argument("--files", type=int, default=48, help="of 500 pictures each; default: %(default)s")
    parser.add_argument("--steps", type=int, default=33_000, help="of the network; default: %(default)s")
    parser.add_argument("--windows", type=int, default=9000, help="for the classifiers; default: %(default)s")
    args = parser.parse_args()
    pictures = Pictures(args.folder / "pictures", args.files)
    pictures.render()
    export(train(pictures, args.steps, args.folder / "checkpoint.pt"), network.WEIGHTS)
    fit_classifiers(pictures, args.windows, grouping.WEIGHTS)


if __name__ == "__main__":
    main()
