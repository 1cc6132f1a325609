"""Pages of the structural tools."""
