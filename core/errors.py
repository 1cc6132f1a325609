class Refused(Exception):
    """A request that cannot be met. Its text is for the user, and names the cause."""


class Conflict(Refused):
    """Someone else has changed the record since the user read it."""
