"""Limits on frame size and duration, and the tolerance for comparing timestamps."""

from memorability.errors import MediaError

MAX_IMAGE_PIXELS = 250_000_000
MAX_VIDEO_PIXELS = 64_000_000  # an 8K frame has 33 million
MAX_DURATION_S = 24 * 3600
TIME_TOLERANCE_S = 0.004  # covers containers that round timestamps to milliseconds


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise MediaError(
            f"{width} x {height} is past the limit of {max_pixels // 10**6} megapixels. "
            "Scale it down.",
            "too_large",
        )


def check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise MediaError(
            f"It lasts more than the limit of {MAX_DURATION_S // 3600} hours. Cut it into parts.",
            "too_large",
        )
