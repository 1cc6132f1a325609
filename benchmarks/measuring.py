"""Running Spankeep's commands and processes, and measuring them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

SPANKEEP = [sys.executable, "-m", "spankeep"]
os.environ.setdefault("OMP_NUM_THREADS", "1")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.gigabytes:.2f} GB"

    def json(self) -> Any:
        return json.loads(self.output)


def measured(*command: object) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed.\n{output}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output)


def spankeep(*arguments: object) -> Cost:
    return measured(*SPANKEEP, *arguments)


@contextmanager
def running(*commands: str) -> Iterator[list[subprocess.Popen[bytes]]]:
    processes = [subprocess.Popen([*SPANKEEP, *each.split()], stdout=subprocess.DEVNULL) for each in commands]
    try:
        yield processes
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def set_up_django() -> None:
    """On the installation that the environment names, in which no forecast then starts by itself."""
    if not os.environ.get("SPANKEEP_HOME"):
        sys.exit("Set SPANKEEP_HOME to a folder for the benchmark. It changes what is there.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "spankeep.settings"
    import django

    django.setup()
    from core.commands import migrate
    from forecasting.models import Schedule

    migrate()
    Schedule.objects.update(enabled=False)


def stored_gigabytes() -> float:
    from django.conf import settings
    from django.db import connection

    queries = {
        "sqlite": "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with connection.cursor() as cursor:
        cursor.execute(queries[connection.vendor])
        size = cursor.fetchone()[0]
    return (size + sum(path.stat().st_size for path in Path(settings.MEDIA_ROOT).rglob("*"))) / 1e9
