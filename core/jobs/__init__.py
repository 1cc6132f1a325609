"""All long work is a Job: a row that one process claims, runs and finishes."""

from core.jobs.context import Context
from core.jobs.queue import Kind, cancel, ended, recover, register, release, submit, ticked
from core.jobs.running import execute, run_here

__all__ = [
    "Context", "Kind", "cancel", "ended", "execute", "recover", "register", "release", "run_here", "submit",
    "ticked",
]  # fmt: skip
