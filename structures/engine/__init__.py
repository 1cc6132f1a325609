"""The mechanics. No Django."""
