"""Scoring methods on samples that they have not seen."""
