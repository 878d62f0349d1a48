"""Scoring one input: from media and captions to a row, or to a row for each window."""
