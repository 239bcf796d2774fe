"""Writes labelled views of simulated things, for `teachable evaluate objects`."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import open3d

from object_views import View, find_views
from teachable.simulation import Shot, SimulatedCamera, facing_table, make_room, random_thing
from teachable.terminal.progress import progress

THINGS_PER_TABLE = 10


def named_views(shot: Shot) -> Iterator[tuple[str, View]]:
    """Yield the largest view that `find_views` has of each thing."""
    views = sorted(find_views(shot.frame), key=len)
    by_thing = {int(np.median(shot.labels.ravel()[view.indices])): view for view in views}
    return ((shot.names[thing], view) for thing, view in by_thing.items() if thing >= 0)


def save(view: View, path: Path, *, colour: bool) -> None:
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(view.points))
    if colour:
        cloud.colors = open3d.utility.Vector3dVector(view.colors / 255)
    path.parent.mkdir(parents=True, exist_ok=True)
    open3d.io.write_point_cloud(str(path), cloud)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", type=int, default=8, help="with ten things each")
    parser.add_argument("--views", type=int, default=20, help="each of a new arrangement, from a new place")
    parser.add_argument("--depth-only", action="store_true", help="far harder: few things share a colour")
    args = parser.parse_args()
    camera, random = SimulatedCamera(), np.random.default_rng(0)
    for table, number in progress(list(itertools.product(range(args.tables), range(args.views))), "Filming"):
        things = [random_thing(THINGS_PER_TABLE * table + i) for i in range(THINGS_PER_TABLE)]
        pose = facing_table(azimuth=random.uniform(-45, 45), distance=random.uniform(0.7, 1.3))
        shot = camera.render(make_room("kitchen", number, things=things), pose)
        for name, view in named_views(shot):
            save(view, args.folder / name / f"{number}.pcd", colour=not args.depth_only)


if __name__ == "__main__":
    main()
