from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from assets.models import Bridge
from core.commands import Command as BaseCommand
from core.commands import add_out_option
from core.tables.writing import write_table
from inspections.export import inspections_table


class Command(BaseCommand):
    help = "Write all observed ratings, with their inventory facts, as an inspections table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_out_option(parser, required=True)

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        rows = write_table([inspections_table(Bridge.objects.live())], out)
        self.say(f"Wrote {rows:,} inspections to {out}.")
