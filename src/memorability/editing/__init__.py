"""Timelines, comparisons, explanations, thumbnails, teasers, and export to editing programs."""
