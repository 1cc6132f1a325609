"""Beams and grillages: the finite-element core of damage identification and the twin."""
