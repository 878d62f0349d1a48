"""Locations of the files that tests read."""

from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]
SAMPLE_VIDEO = REPOSITORY_ROOT / "examples" / "sample.mp4"
# Models, results and server stores that released versions wrote.
STORED_DIRECTORY = REPOSITORY_ROOT / "tests" / "stored"
