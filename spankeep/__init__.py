"""Spankeep, an open bridge management system."""
