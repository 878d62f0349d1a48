"""Selecting, reframing and writing thumbnails and teasers."""
