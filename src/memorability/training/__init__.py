"""Recipes, the fitting of ensemble members and heads, and metrics."""
