from typing import Any

from django.apps import AppConfig
from django.db.models import Q


class StructuresConfig(AppConfig):
    name = "structures"

    def ready(self) -> None:
        from core import access, jobs, routes
        from inspections import attachments
        from inspections.limits import sees_bridge
        from inspections.services import demo_removed
        from structures import keeping
        from structures.methods import METHODS
        from structures.models import Calculation, Measurement, Structure

        def own(rows: Any, user: Any) -> Any:
            """What is kept with no bridge may be about any, so a limited user sees only their own."""
            return rows.filter(sees_bridge(user) | Q(bridge=None, created_by=user))

        for name, method in METHODS.items():
            # A twin's updates build on each other, and two studies would solve the same cases.
            lock = name if name in ("twin-update", "bracing-study") else ""
            handler, template = "structures.running.run", "structures/job_result.html"
            jobs.register(name, jobs.Kind(method.title, handler, lock, method.queue, template))
            routes.JOB_RULES[name] = method.need
        attachments.register(Structure, Measurement, Calculation)
        for model in Structure, Measurement, Calculation:
            access.limit(model, own)
        demo_removed.connect(keeping.spare_from_demo)
