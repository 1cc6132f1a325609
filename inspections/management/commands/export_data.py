import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from assets.models import Bridge
from core.commands import Command as BaseCommand
from core.commands import add_out_option
from core.errors import Refused
from inspections.exporting import EXPORTS

BY_SUFFIX = {"zip": "all", "xml": "element-xml", "geojson": "geojson"}


class Command(BaseCommand):
    help = (
        "Write all observed ratings, with their inventory facts, as an inspections table; or another export."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_out_option(parser, required=True)
        parser.add_argument(
            "--format",
            choices=EXPORTS,
            help="inspections by default, or as a .zip, .xml or .geojson name says",
        )

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        suffix = Path(out).suffix.lower().removeprefix(".")
        name = options["format"] or BY_SUFFIX.get(suffix, "inspections")
        writers = EXPORTS[name].writers
        if suffix in ("xlsx", "zip") and suffix not in writers:
            raise Refused(f"The export “{name}” comes as {' or '.join(writers)}.")
        try:
            with tempfile.TemporaryFile() as made:  # A refusal must not empty a file of that name.
                rows = writers.get(suffix, next(iter(writers.values())))(Bridge.objects.live(), made)
                made.seek(0)
                with Path(out).open("wb") as file:
                    shutil.copyfileobj(made, file)
        except OSError as error:
            raise Refused(f"Cannot write {out}: {error.strerror}.") from error
        self.say(f"Wrote {rows:,} {'inspections' if name == 'inspections' else 'rows'} to {out}.")
