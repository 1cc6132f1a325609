class Refused(Exception):
    """A request that cannot be met. Its text is for the user, and names the cause."""
