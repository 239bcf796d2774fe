import base64
import io
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from codebook_learner.codebook.mixture import Mixture
from object_views import Crop, View
from teachable import Perception
from teachable.report import write_report
from teachable.report.page import context_tree
from teachable.report.word_maps import ellipses
from teachable_core.results import ContextInfo

MARKUP = '</title></script><img src=x onerror="alert(1)"> {{ 7*7 }} & é'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def blob(color, seed=0):
    random = np.random.default_rng(seed)
    colors = np.clip(random.normal(color, 4, (600, 3)), 0, 255).astype(np.uint8)
    return View(random.normal((0, 0, 1), 0.02, (600, 3)), colors)


def report(folder):
    write_report(folder, folder / "report.html")
    return Page(folder / "report.html")


def test_the_page_shows_a_memory_in_use_and_needs_no_other_file(tmp_path):
    with Perception(tmp_path) as perception:
        perception.teach(MARKUP, blob((200, 20, 20)))
    with Perception(tmp_path) as perception:
        perception.teach("blue", blob((20, 20, 200), 1))
        page = report(tmp_path)

    assert {MARKUP, "blue", "2 categories"} <= set(page.texts)
    assert len(page.all("script")) == 1
    assert page.all("ellipse")
    links = [value for _, tag in page.tags for name, value in tag.items() if name in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    pictures = [Image.open(io.BytesIO(base64.b64decode(tag["src"].split(",")[1]))) for tag in page.all("img")]
    assert [np.argmax(picture.getpixel((48, 48))[:3]) for picture in pictures] == [0, 2]


def test_every_category_keeps_a_picture_when_there_are_too_many(tmp_path, monkeypatch):
    with Perception(tmp_path) as perception:
        for seed in range(6):
            perception.teach(f"thing {seed % 3}", blob((40 * seed, 90, 90), seed))
    assert len(report(tmp_path).all("img")) == 6
    monkeypatch.setattr("teachable.report.page.PICTURE_BUDGET", 2)
    assert len(report(tmp_path).all("img")) == 3


def test_an_empty_memory_says_so_and_stays_empty(tmp_path):
    assert "Nothing has been taught yet." in report(tmp_path).texts
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_contexts_nest_with_the_most_seen_first():
    def context(id, parent_id, scenes):
        return ContextInfo(id, "", False, 0, parent_id, scenes, ())

    roots = context_tree([context(1, 3, 2), context(2, 3, 5), context(3, 0, 7), context(4, 0, 9)])
    assert [(root.context.id, [child.context.id for child in root.children]) for root in roots] == [
        (4, []),
        (3, [2, 1]),
    ]


def test_words_are_drawn_to_scale():
    # Deviations of 2 along the line between the words and 1 across it: the map spans 2 + 6 + 2 units.
    mixture = Mixture([0.5, 0.5], [[0, 0, 0], [0, 0, 6]], [np.diag([1, 1, 4])] * 2)
    (x, y, radii, degrees), (other_x, *_) = ellipses(mixture)
    assert (*sorted([x, other_x]), y, *radii, degrees % 180) == pytest.approx((20, 80, 50, 20, 10, 0))


def test_the_gallery_shows_the_cameras_crop_where_there_is_one(tmp_path):
    green = Crop(0, 0, np.ones((20, 40)), np.full((20, 40, 3), (20, 200, 20)))
    with Perception(tmp_path) as perception:
        perception.teach("red", replace(blob((200, 20, 20)), crop=green))
    (tag,) = report(tmp_path).all("img")
    picture = Image.open(io.BytesIO(base64.b64decode(tag["src"].split(",")[1])))
    assert picture.getpixel((48, 48)) == pytest.approx((20, 200, 20, 255), abs=8)
    assert picture.getpixel((48, 4))[3] == 0
