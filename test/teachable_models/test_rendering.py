import numpy as np
import pytest

from object_views import Crop, View
from teachable_models.pictures import BACKGROUND, crop_of, picture


@pytest.mark.parametrize("layout", ["image", "cloud"])
def test_a_picture_is_upright_whole_and_not_mirrored(layout):
    rows, columns = np.mgrid[:40, :40]
    points = np.dstack([columns / 400, rows / 400, np.ones((40, 40))])
    colors = np.dstack([255 * (rows < 20), 255 * (columns < 20), 0 * rows]).astype(np.uint8)
    view = View(colors=colors) if layout == "image" else View(points.reshape(-1, 3), colors.reshape(-1, 3))
    image = picture(view, 32)
    assert image[[8, 8, 24], [8, 24, 24]].tolist() == [[255, 255, 0], [255, 0, 0], [0, 0, 0]]
    assert image[4:-4, 4:-4, 2].max() == 0
    assert image[0, 0, 2] == BACKGROUND


def test_the_cameras_own_crop_goes_before_a_drawn_one(dome):
    crop = Crop(3, 4, np.ones((5, 5), bool), np.zeros((5, 5, 3), np.uint8))
    assert crop_of(dome(1, crop=crop)) is crop
    drawn = crop_of(dome(1))
    assert drawn.mask[112, 112] and not drawn.mask[0, 0]
    assert crop_of(View(dome(1).points)) is None
