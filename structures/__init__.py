"""Structural tools: damage identification, a digital twin, trusses and bracing."""
