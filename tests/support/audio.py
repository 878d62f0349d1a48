"""Decoding the audio of a test's output."""

import av
import numpy as np


def decode_audio(path):
    """Return the samples of the first audio stream, with one row for each channel."""
    with av.open(path) as container:
        return np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
