"""What a type of job is: its handler, its parameters and result, and who may start it.

Each app declares its own in a module named `job_types`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Generic, TypeVar

from django.apps import apps
from django.utils.module_loading import module_has_submodule
from pydantic import BaseModel, ConfigDict, JsonValue

from core.models import Job
from core.permissions import NETWORK_ENGINEER, Permission


class JobData(BaseModel):
    """The base of a job's parameters and of its result, which are stored as JSON.

    To change a stored shape, raise its job type's `version`, and convert earlier data in a `before`
    validator, which finds the stored version in `info.context["version"]`. Releases up to 0.3.1 wrote 0.
    """

    model_config = ConfigDict(defer_build=True)

    def as_json(self) -> dict[str, JsonValue]:
        """Return the keys that were set."""
        return self.model_dump(mode="json", exclude_unset=True)


Params = TypeVar("Params", bound=JobData)
Result = TypeVar("Result", bound=JobData)


@dataclass(frozen=True, kw_only=True)
class JobType(Generic[Params, Result]):
    name: str
    """Stored in `Job.kind`."""
    title: str
    params: type[Params]
    result: type[Result]
    handler: str
    """The dotted path of a function from a Context to a result. Only the process that runs it imports it."""
    version: int = 1
    lock: str = ""
    """Jobs that share a lock run one at a time."""
    queue: str | Callable[[], str] = "short"
    permission: Permission = NETWORK_ENGINEER
    """Who may start, cancel or repeat such a job."""
    template: str = ""
    """Shows a finished job's result on its page."""

    def __post_init__(self) -> None:
        _declared[self.name] = self

    def params_of(self, job: Job) -> Params:
        return self.params.model_validate(job.params, context={"version": job.version})

    def result_of(self, job: Job) -> Result:
        return self.result.model_validate(job.result, context={"version": job.version})


_declared: dict[str, JobType] = {}


def type_of(job: Job) -> JobType:
    """Return a job's type. A command has loaded the one that it runs, and so need not load every app's."""
    if job.kind not in _declared:
        for app in apps.get_app_configs():
            if module_has_submodule(app.module, "job_types"):
                import_module(f"{app.name}.job_types")
    return _declared[job.kind]
