import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from teachable_console.server.app import PAGE

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_holds_the_whole_page_and_the_network(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "build", "install", "test", "docs")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=left_out)
    build = f"from setuptools.build_meta import build_wheel; build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = set(wheel.namelist())
    page = {path.relative_to(PAGE.parents[1]).as_posix() for path in PAGE.rglob("*") if path.is_file()}
    assert "teachable_console/page/index.html" in page <= shipped
    assert "object_views/segmentation/network.onnx" in shipped
