import re
from pathlib import Path

import pytest

from docs.scripts import parameters
from teachable import Settings
from teachable_core.config.settings import PARAMETERS

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "content",
    [
        b"views.max_range: 2",
        b"views: {max_range: 2}\nviews: {}",
        b"views:\n  max_range: 2.0\n",
        b"/**:\n  ros__parameters:\n    use_sim_time: true\n    views:\n      max_range: 2.0\n    objects:\n",
        b"teachable:\n  views_node:\n    ros__parameters:\n      views.max_range: 2e0\n",
        b"\xef\xbb\xbf# saved by Notepad\r\nviews:\r\n  max_range: '2.0'  \r\n\r\n",
        "views: {max_range: 2.0}".encode("utf-16"),
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    assert Settings.load(tmp_path / "mine.yaml") == Settings.from_parameters({"views.max_range": 2.0})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("views.max_rnage: 2", r"'views.max_rnage'. Did you mean 'views.max_range'"),
        ("max_range: 2", r"Did you mean 'views.max_range'"),
        ("views.max_range: 2,5", r"views.max_range is '2,5', but takes a value like"),
        ("views.max_range: true", r"views.max_range is True"),
        ("views.max_range:", r"views.max_range is None"),
        ("views.max_range: -1", r"max_range must be"),
        ("objects.max_words: 20.5", r"objects.max_words is 20.5"),
        ("contexts.method: dbim", r"Did you mean 'dibm'"),
        ("views:\n\tmax_range: 2", r"line 2"),
        ("views: {max_range: 2}\nviews: {max_range: 3}", r"views.max_range is both 2 and 3"),
        ("input: IMAGES", r"Did you mean 'images'"),
        ("views.max_range = 2", r"Expected lines such as"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, complaint):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(ValueError, match=rf"(?s)mine\.yaml: .*{complaint}"):
        Settings.load(tmp_path / "mine.yaml")


def test_the_shipped_file_lists_every_default(tmp_path):
    shipped = ROOT / "config" / "perception.yaml"
    assert Settings.load(shipped) == Settings()
    uncommented = re.sub(r"# ([\w.]+: )", r"\1", shipped.read_text())
    (tmp_path / "all.yaml").write_text(uncommented)
    assert Settings.load(tmp_path / "all.yaml") == Settings()
    assert all(f" {name}: " in uncommented for name in PARAMETERS)


def test_the_shipped_file_and_the_reference_page_follow_the_settings():

    for path, render in parameters.FILES.items():
        assert (ROOT / path).read_text() == render(), "run `python docs/scripts/parameters.py`"
