"""The low-level image features, on images with known values."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from memorability.features.low_level import compute_saliency_map
from tests.support.clips import load_photo
from tests.support.extractors import run_extractor


def test_colour_histogram_gives_pixel_fractions():
    image = Image.new("RGB", (320, 320), "red")
    image.paste("blue", (0, 0, 80, 320))
    red_bin = (0, 3, 3)
    blue_bin = (5, 3, 3)

    histogram = run_extractor("colour", image).reshape(8, 4, 4)

    assert histogram[red_bin] == 0.75
    assert histogram[blue_bin] == 0.25


def test_colourfulness_of_grey_and_red_images():
    grey_image = load_photo("camera")
    red_image = Image.new("RGB", (9, 9), "red")
    expected_values = [0, 0.3 * np.hypot(255, 127.5)]

    vectors = run_extractor("colourfulness", grey_image, red_image)

    assert vectors.ravel() == pytest.approx(expected_values, rel=1e-4)


def test_blur_feature_is_variance_of_laplacian():
    stripes = np.tile(np.uint8([0, 10]), (320, 160))  # its Laplacian alternates between ±20

    vectors = run_extractor("blur", Image.fromarray(stripes).convert("RGB"))

    assert vectors.item() == pytest.approx(20**2, rel=0.01)


def test_face_cascade_counts_faces():
    no_face = load_photo("rocket")
    one_face = load_photo("astronaut", (512, 512)).crop((120, 20, 330, 230))
    separator = load_photo("rocket", one_face.size)
    two_faces = Image.fromarray(np.hstack([one_face, separator, one_face]))

    face_counts = run_extractor("faces-cascade", no_face, one_face, two_faces)

    assert face_counts.ravel().tolist() == [0, 1, 2]


def test_saliency_peaks_at_isolated_object():
    image = load_photo("gravel", (256, 256)).point(lambda level: 100 + level // 16)
    ImageDraw.Draw(image).ellipse((180, 52, 204, 76), "white")

    peak_index = np.unravel_index(compute_saliency_map(image).argmax(), (64, 64))
    [histogram] = run_extractor("saliency-spectral", image)

    assert peak_index == pytest.approx((16, 48), abs=3)
    assert histogram.sum() == pytest.approx(1)
    assert histogram[:8].sum() > 0.9
