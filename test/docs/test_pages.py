import pkgutil
import re
from pathlib import Path

import pytest

from docs.scripts import reference

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_current(simulation):
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.reference(), "run ./run python docs/scripts/reference.py"


@pytest.mark.parametrize(("heading", "equations"), [("Naming things", 17), ("Contexts", 14)])
def test_each_equation_has_a_function_that_exists(heading, equations):
    sections = (DOCS / "methods.md").read_text(encoding="utf-8").split("\n## ")
    (section,) = (text for text in sections if text.startswith(heading))
    spans = re.findall(r"^\| Eq\. (\d+)(?: (?:to|and) (\d+))? \|.*`", section, re.MULTILINE)
    covered = {number for first, last in spans for number in range(int(first), int(last or first) + 1)}
    assert covered == set(range(1, equations + 1))
    links = re.findall(r"\[`([\w.]+)`\]\(\.\./([\w/]+)\.py\)", section)
    assert len(links) >= len(spans)
    for name, path in links:
        assert callable(pkgutil.resolve_name(f"{path.replace('/', '.')}:{name}"))


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, (
                f"{page.name}: {anchor}"
            )


def test_the_manual_can_be_read_in_an_hour():
    pages = [page for page in DOCS.glob("*.md") if page.stem not in ("reference", "parameters")]
    assert len(pages) <= 14 and sum(len(page.read_text("utf-8").split()) for page in pages) <= 18_000


@pytest.mark.slow
def test_the_picture_script_draws_each_step_that_the_manual_has(simulation):
    from docs.scripts import pictures

    frame = (
        simulation.SimulatedCamera(320, 240).render(pictures.laid_table(), simulation.facing_table()).frame
    )
    steps = dict(pictures.segmentation_steps(frame))
    assert set(steps) == {path.stem for path in pictures.FOLDER.glob("step*")}
    assert all(image.shape == (240, 320, 3) and image.any() for image in steps.values())
