"""Users, their roles and their ways of logging in."""
