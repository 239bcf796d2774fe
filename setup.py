"""Installs everything that needs no ROS. The nodes and their interfaces are built by colcon."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")
PACKAGES = [
    "object_views",
    "codebook_learner",
    "context_learner",
    "object_map",
    "teachable_models",
    "teachable_core",
    "teachable",
    "teachable_console",
]

setup(
    name=MANIFEST.findtext("name"),
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=PACKAGES + [f"{package}.*" for package in PACKAGES]),
    package_data={
        "": ["py.typed", "*.html", "*.css", "*.js", "*.txt", "*.onnx"],
        "teachable_console": ["page/*", "page/*/*"],
    },
    python_requires=">=3.10",
    install_requires=(ROOT / "requirements" / "package.txt").read_text().splitlines(),
    extras_require={"models": (ROOT / "requirements" / "models.txt").read_text().splitlines()},
    entry_points={"console_scripts": ["teachable = teachable.cli:main"]},
)
