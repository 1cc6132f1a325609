from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from core.commands import Command as BaseCommand
from core.commands import add_json_option
from core.errors import Refused
from exchange.cli import add_import_options, import_paths, logged, print_import
from exchange.models import ImportMessage


class Command(BaseCommand):
    help = "Import files, each recognized by its content. The usable rows of all land together."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
        parser.add_argument("--fhwa", metavar="STATE", help="download this state's files from FHWA")
        parser.add_argument("--years", metavar="A-B", help="the years to download, such as 2015-2022")
        add_import_options(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="report what would happen, and store nothing"
        )
        add_json_option(parser)

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        if bool(options["fhwa"]) != bool(options["years"]):
            raise Refused("--fhwa and --years go together, as in --fhwa DE --years 2015-2022.")
        if not files and not options["fhwa"]:
            raise Refused("Name the files to import, or give --fhwa STATE --years A-B.")
        downloaded = {}
        if options["fhwa"]:
            from exchange import fhwa_download  # Here, so that other imports start sooner.

            years, folder = fhwa_download.parse_years(options["years"]), settings.HOME / "downloads"
            say = (lambda line: None) if options["json"] else self.say
            downloaded = fhwa_download.fetch(options["fhwa"], years, folder, say)
        job = import_paths([*downloaded, *files], options, downloaded)
        if not options["json"]:
            print_import(self, job)
            return
        kinds = {
            "rejections": ImportMessage.Kind.REJECTED,
            "conflicts": ImportMessage.Kind.CONFLICT,
            "notes": ImportMessage.Kind.NOTE,
        }
        log = {name: [line._asdict() for line in logged(job, kind)] for name, kind in kinds.items()}
        self.print_json(job.result | log)
