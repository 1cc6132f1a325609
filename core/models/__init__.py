from core.models.access import Access, Role
from core.models.change import Change
from core.models.job import Job, Part, Process
from core.models.revision import Added, Revision, Versioned

__all__ = ["Access", "Added", "Change", "Job", "Part", "Process", "Revision", "Role", "Versioned"]
