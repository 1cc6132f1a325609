from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.commands import Command as BaseCommand
from core.commands import add_json_option
from inspections.cli import add_import_options, import_paths, print_import, remarks
from inspections.models import Remark


class Command(BaseCommand):
    help = "Import files, each recognised by its content. The usable rows of all land together."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_import_options(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="report what would happen, and store nothing"
        )
        add_json_option(parser)

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        job = import_paths(self, files, options)
        if not options["json"]:
            print_import(self, job)
            return
        log = {
            "rejections": remarks(job, Remark.Kind.REJECTED),
            "conflicts": remarks(job, Remark.Kind.CONFLICT),
            "notes": remarks(job, Remark.Kind.NOTE),
        }
        self.print_json(job.result | log)
