"""The file through which a worker process reports the progress of an analysis."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memorability.media.base import Frame


@dataclass(frozen=True)
class ProgressFile:
    """The decoded fraction of a video, as text at `path`. It is picklable."""

    path: Path

    def __call__(
        self, frames: Iterator[tuple[float, Frame]], duration_s: float
    ) -> Iterator[tuple[float, Frame]]:
        """Yield `frames`, and write the progress before each. This is a `ProgressCallback`.

        Deleting the file's directory makes the next write fail, which cancels the analysis.
        """
        for time_s, frame in frames:
            self.path.write_text(f"{time_s / duration_s:.3f}")
            yield time_s, frame
        self.path.write_text("1")

    def read_fraction(self) -> float:
        """Return the progress from 0 to 1, or 0 if the file is missing or being written."""
        try:
            return float(self.path.read_text())
        except OSError, ValueError:
            return 0.0
