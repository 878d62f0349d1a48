"""Decode a directory of videos on every core and do nothing else, as a baseline for speed.py.

Usage: decode.py sparse|all DIRECTORY
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import av

from memorability.execution.cores import count_usable_cores
from memorability.media.decoding.sparse_scan import scan_reference_frames
from memorability.media.source import open_media


def decode_reference_frames(path):
    """Run the scan that shot detection uses, and return the number of decoded frames."""
    with open_media(path) as video:
        frames = scan_reference_frames(video.demuxer, required_times_s=[], core_count=1)
        return sum(1 for _ in frames)


def decode_all_frames(path):
    """Decode every frame with plain PyAV, and return the frame count."""
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        return sum(1 for _ in container.decode(video=0))


DECODE_FUNCTIONS = {"sparse": decode_reference_frames, "all": decode_all_frames}


def main():
    method, directory = sys.argv[1:]
    with Pool(count_usable_cores()) as pool:
        pool.map(DECODE_FUNCTIONS[method], Path(directory).iterdir(), chunksize=1)


if __name__ == "__main__":
    main()
