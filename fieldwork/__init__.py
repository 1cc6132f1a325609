"""Inspections entered in the field, their review, and what they find."""
