"""What people change by hand. Each change is a revision of its own, outranks every file, and is logged.

The callers check that the user may make it.
"""

from inspections.editing.facts import (
    add_bridge,
    corrections_of,
    edit_bridge,
    facts_of,
    note_existence,
    profile_of,
    release_fact,
)
from inspections.editing.ratings import (
    ELEMENT_KEY,
    checked_elements,
    checked_ratings,
    ratings_on,
    record_inspection,
    remove_inspection,
)
from inspections.editing.revisions import editing
from inspections.editing.work import save_work, work_replaced

__all__ = [
    "ELEMENT_KEY",
    "add_bridge",
    "checked_elements",
    "checked_ratings",
    "corrections_of",
    "edit_bridge",
    "editing",
    "facts_of",
    "note_existence",
    "profile_of",
    "ratings_on",
    "record_inspection",
    "release_fact",
    "remove_inspection",
    "save_work",
    "work_replaced",
]
