"""Writes the figures of docs/results.md, by running the commands that the page shows.

Usage: ./run --models python -m benchmarks.results DATA [HEADING...]

Each heading has one block of commands, whose output replaces what stands between the two marks below it.
Without a heading, all are measured, which takes about two hours on two cores.
"""

import argparse
import fcntl
import os
import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
SECTION = re.compile(
    r"^### (?P<heading>[^\n]+)\n.*?```sh\n(?P<commands>.*?)```\n\n"
    r"<!-- measured -->\n(?P<figures>.*?)<!-- end -->",
    re.MULTILINE | re.DOTALL,
)


def measure(commands: str, data: Path) -> str:
    """Return what the commands print, as Markdown."""
    run = ["bash", "-e", "-c", commands]
    environment = {**os.environ, "DATA": str(data.absolute())}
    output = subprocess.check_output(run, cwd=PAGE.parents[1], env=environment, text=True).strip()
    return output if "|" in output else f"```text\n{output}\n```"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets that the page lists")
    parser.add_argument("headings", nargs="*", help="how they begin")
    args = parser.parse_args()
    for section in SECTION.finditer(PAGE.read_text("utf-8")):
        if section["heading"].startswith(tuple(args.headings or [""])):
            figures = measure(section["commands"], args.data)
            with PAGE.open("r+", encoding="utf-8") as file:
                fcntl.flock(file, fcntl.LOCK_EX)  # Another run may be measuring other headings.
                page = file.read()
                now = next(each for each in SECTION.finditer(page) if each["heading"] == section["heading"])
                file.seek(0)
                file.write(f"{page[: now.start('figures')]}{figures}\n{page[now.end('figures') :]}")
                file.truncate()
            print(f"{section['heading']}\n{figures}\n", flush=True)


if __name__ == "__main__":
    main()
