import json

import pytest

from teachable.cli.program import main


@pytest.mark.slow
def test_the_things_of_a_real_kitchen_are_located_and_its_context_holds(data, capsys):
    assert main(["evaluate", "locating", str(data / "videos/kitchen"), "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["located"] >= 5 and row["surplus"] <= 1
    assert (row["frames_without_context"], row["id_changes"]) == (0, 0)
