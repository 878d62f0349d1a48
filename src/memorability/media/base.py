"""The `Media` interface, and the frame records that it yields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from PIL import Image

from memorability.media.conversion.images import PROXY_SIZE, compute_working_size
from memorability.media.conversion.letterbox import crop_letterbox
from memorability.media.decoding.damage_log import DamageLog
from memorability.progress import signal_progress


@dataclass(frozen=True)
class Frame:
    """An upright sRGB image with its presentation time."""

    time_s: float
    image: Image.Image = field(repr=False)
    is_damaged: bool = False


@dataclass(frozen=True)
class ProxyFrame:
    """A low-resolution copy of a frame, cheap enough to create for every frame.

    Attributes:
        time_s: The presentation time.
        proxy: An upright RGB image of `PROXY_SIZE`, which is not colour-managed.
        load_image: Returns the frame as an sRGB image at the working size.
        aspect_ratio: The frame's display aspect ratio.
        is_damaged: Whether a decoding error affects the frame.
        skipped_times_s: The times of the frames that were skipped just before this one.
    """

    time_s: float
    proxy: Image.Image
    load_image: Callable[[], Image.Image]
    aspect_ratio: float
    is_damaged: bool = False
    skipped_times_s: Sequence[float] = ()


class Media(ABC):
    """An open video, animation or still image. The first displayed frame is at time 0.

    Attributes:
        duration_s: The measured duration, which may differ from the header's. None for a still.
        frame_times_s: The time of every frame of a still or animation. Unused for a video.
    """

    duration_s: float | None = None
    frame_times_s: Sequence[float] = (0.0,)

    def __init__(self) -> None:
        self._damage_log = DamageLog()
        self._prefetch_executor = ThreadPoolExecutor(max_workers=1)

    @property
    def damage_messages(self) -> list[str]:
        """The damage found so far. Reading more frames can add to it."""
        return self._damage_log.messages

    @abstractmethod
    def get_frames_at(
        self, times_s: Iterable[float], *, full_size: bool = False
    ) -> Iterator[Frame]:
        """Yield the frame displayed at each of the ascending `times_s`.

        Unless `full_size` is set, images are scaled down and their letterbox bars are cropped.
        """

    def estimate_cut_times(self) -> list[float]:
        """Return the likely times of cuts, without decoding."""
        return []

    def estimate_inexact_cuts(self) -> list[list[float]]:
        """Return the possible times of each likely cut that `estimate_cut_times` lacks."""
        return []

    def scan_proxies(self, required_times_s: Sequence[float]) -> Iterator[ProxyFrame]:
        """Yield proxies in order. Frames may be skipped, but rarely those at `required_times_s`."""
        return self.get_proxies_at(self.frame_times_s)

    def get_proxies_at(self, times_s: Iterable[float]) -> Iterator[ProxyFrame]:
        """Yield a proxy of the frame displayed at each of the ascending `times_s`."""
        for frame in self.get_frames_at(times_s, full_size=True):
            signal_progress()
            yield ProxyFrame(
                time_s=frame.time_s,
                proxy=frame.image.resize(PROXY_SIZE, Image.Resampling.BOX),
                load_image=partial(_create_working_image, frame.image),
                aspect_ratio=frame.image.width / frame.image.height,
            )

    def prefetch_items[T](self, items: Iterator[T]) -> Iterator[T]:
        """Yield `items`, decoding the next on another thread while the caller uses the current."""
        next_item = self._prefetch_executor.submit(next, items, None)
        while (item := next_item.result()) is not None:
            next_item = self._prefetch_executor.submit(next, items, None)
            yield item

    def close(self) -> None:
        self._prefetch_executor.shutdown()


def _create_working_image(image: Image.Image) -> Image.Image:
    return crop_letterbox(image.resize(compute_working_size(*image.size)))
