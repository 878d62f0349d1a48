"""The public calls `evaluate`, `submit`, `describe` and `match`."""
