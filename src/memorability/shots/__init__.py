"""Shot detection, and choosing the frames that represent a video."""
