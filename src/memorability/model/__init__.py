"""Trained models: their format on disk, and predicting scores from features."""
