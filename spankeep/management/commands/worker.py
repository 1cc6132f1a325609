import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning

from core.commands import Command as BaseCommand
from spankeep.celery import app
from spankeep.supervisor import ROLES, exit_with_parent


class Command(BaseCommand):
    help = "Run one Celery worker for short or long jobs, or the scheduler. `up` starts all three."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=ROLES)
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, role: str, supervised: bool, **options: Any) -> None:
        if supervised:
            exit_with_parent()
            warnings.simplefilter("ignore", SecurityWarning)  # `up` says it once, not for each worker.
        if role == "beat":
            app.Beat(quiet=True, redirect_stdouts=False).run()
            return
        # The solo pool never forks: torch can hang in a forked child.
        worker = app.Worker(
            queues=[role], hostname=f"{role}@%h", pool_cls="solo", quiet=True, without_heartbeat=True
        )
        worker.start()
