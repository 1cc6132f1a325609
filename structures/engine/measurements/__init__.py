"""Measurements: reading their files, and what they show with no model."""
