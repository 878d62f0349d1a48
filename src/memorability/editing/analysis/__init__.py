"""Timelines, findings, comparisons and attribution."""
