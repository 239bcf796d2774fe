"""What rooms and their surroundings hold, and which kind of place each thing speaks for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

PLACES = {
    "kitchen": "kitchen cabinet, refrigerator, stove, oven, microwave, dishwasher, countertop, sink",
    "bathroom": "toilet, bathtub, shower, washbasin, bathroom mirror, towel, tiled wall",
    "bedroom": "bed, pillow, nightstand, wardrobe, dresser, blanket, bedside lamp",
    "living room": "sofa, armchair, coffee table, television, fireplace, bookshelf",
    "dining room": "dining table, dining chair, sideboard",
    "office": "desk, office chair, computer monitor, keyboard, whiteboard, printer",
    "workshop": "workbench, tool rack, storage shelf, plastic bin, cardboard box",
    "corridor": "hallway door, staircase, lift door",
    "outside": "house facade, roof, lawn, tree, driveway, garage door, sky",
}
PLACE_OF = {thing: place for place, things in PLACES.items() for thing in things.split(", ")}
IN_A_PICTURE = 6
"""So many of the things are taken to be in every picture: those that fit it best."""


def suggested_name(things: Iterable[str]) -> str:
    """Return the place that most of some things speak for, if they are three or more; or else ""."""
    votes = Counter(PLACE_OF[thing] for thing in things if thing in PLACE_OF)
    return next((place for place, count in votes.most_common(1) if count > max(votes.total() / 2, 2)), "")
