"""Extracting feature vectors from frames and captions. Nothing here is trained on scores."""
