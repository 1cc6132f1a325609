"""Pages for importing, exporting and editing."""
