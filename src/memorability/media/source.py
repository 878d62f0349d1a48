"""Opening a path, file, PIL image or array as `Media`."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memorability.errors import MediaError, create_source_type_error
from memorability.media.arrays import convert_to_8_bit
from memorability.media.base import Media
from memorability.media.decoding.file_reader import FileReader
from memorability.media.decoding.spare_cores import spare_core_count
from memorability.media.image import StillImage, open_image
from memorability.media.image_formats.heif import is_opaque_avif_sequence
from memorability.media.image_formats.registry import SIGNATURE_BYTES, find_image_opener
from memorability.media.stored_video import FrameStore, StoredVideo
from memorability.storage.discovery import open_file
from memorability.storage.paths import StrPath

Source = StrPath | BinaryIO | Image.Image | NDArray[Any] | FrameStore


@contextmanager
def open_media(source: Source, thread_count: int = 1) -> Iterator[Media]:
    """Open a path, a seekable binary file, a PIL image, an array of pixels, or stored frames.

    Args:
        source: The video or image. The format of a file is detected from its content.
        thread_count: The number of cores for decoding a video, besides any spare ones.

    Raises:
        MediaError: The file is missing, damaged, too large or in an unsupported format.
        UsageError: `source` has an unsupported type, or is an array that is not an image.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(open_file(os.fspath(source)))
        elif isinstance(source, np.ndarray):
            source = Image.fromarray(convert_to_8_bit(source))

        if isinstance(source, Image.Image):
            media: Media = StillImage(source)
        elif isinstance(source, FrameStore):
            media = StoredVideo(source)
        else:
            media = _open_binary_file(source, thread_count + spare_core_count.get())
        yield stack.enter_context(closing(media))


def _open_binary_file(file: BinaryIO, core_count: int) -> Media:
    if isinstance(file, io.TextIOBase) or not (hasattr(file, "seekable") and file.seekable()):
        raise create_source_type_error(file)

    reader = FileReader(file)
    with reader.propagate_read_errors():
        signature = reader.clone().read(SIGNATURE_BYTES)
    if not signature:
        raise MediaError("The file is empty. Copy or download it again.")
    opener = find_image_opener(signature)
    if opener and not is_opaque_avif_sequence(reader.clone()):
        return open_image(reader, opener)

    # Importing FFmpeg takes about 50 ms, and images do not need it.
    from memorability.media.video import Video

    return Video(reader, core_count)
