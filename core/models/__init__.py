from core.models.job import Job
from core.models.revision import Added, Revision, Versioned

__all__ = ["Added", "Job", "Revision", "Versioned"]
