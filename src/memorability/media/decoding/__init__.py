"""Demuxing and decoding: from a file to timestamped video frames and audio samples."""
