"""Reading frames through the media package, and editing encoded files, for its tests."""

import io
import struct
import zlib

import av

from memorability.media.source import open_media
from memorability.shots.frame_sampling import sample_frames
from memorability.shots.sampling_policy import SamplingPolicy

X265_OPTIONS = ("-c:v", "libx265", "-x265-params", "log-level=0")
PNG_SIGNATURE_BYTES = 8
PNG_IHDR_END = 33  # the file offset of the second chunk

_BOX_SIZE = struct.Struct(">I")  # precedes the type of an MP4 box
_SAMPLE_ENTRY_ANCESTORS = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd")


def read_first_image(source):
    """Return the first frame at full size. `source` may also be the bytes of a file."""
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    with open_media(source) as media:
        return next(media.get_frames_at([0], full_size=True)).image


def read_sampled_images(source):
    """Return the working-size images that the default sampling policy selects."""
    policy = SamplingPolicy()
    with open_media(source) as media:
        return [frame.image for frame in sample_frames(media, [policy]).frames[policy]]


def encode_image(image, image_format, **save_options):
    file = io.BytesIO()
    image.save(file, image_format, **save_options)
    return file.getvalue()


def pack_png_chunk(chunk_type, data):
    crc = zlib.crc32(chunk_type + data)
    return struct.pack(">I", len(data)) + chunk_type + data + struct.pack(">I", crc)


def add_sample_entry_box(path, entry_type, box_type, payload):
    """Append a box to the sample entry of an MP4 or MOV file whose moov box is last."""
    box = _BOX_SIZE.pack(_BOX_SIZE.size + len(box_type) + len(payload)) + box_type + payload
    data = bytearray(path.read_bytes())

    type_offset = data.rindex(b"moov")
    for parent_type in (*_SAMPLE_ENTRY_ANCESTORS, entry_type):
        type_offset = data.index(parent_type, type_offset)
        parent_start = type_offset - _BOX_SIZE.size
        [parent_size] = _BOX_SIZE.unpack_from(data, parent_start)
        _BOX_SIZE.pack_into(data, parent_start, parent_size + len(box))

    entry_end = parent_start + parent_size
    path.write_bytes(data[:entry_end] + box + data[entry_end:])


def remux_video(path, suffix):
    """Return `path` in the container for `suffix`. Some ffmpeg commands would lose its crop."""
    if path.suffix == suffix:
        return path
    output_path = path.with_suffix(suffix)
    with av.open(path) as source, av.open(output_path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return output_path
