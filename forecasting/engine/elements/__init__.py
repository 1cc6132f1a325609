"""Forecasts and generated pasts of elements, by the same models as component ratings."""
