"""Pin-jointed trusses: analysis, critical loads, sizing and remaining capacity."""
