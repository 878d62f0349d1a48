"""Paths and URLs: finding and opening inputs, and checking and writing outputs."""
