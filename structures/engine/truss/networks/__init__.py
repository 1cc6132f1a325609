"""The physics-informed networks. Each trains on one truss, with the mechanics as its loss and no data."""
