"""Large inputs, made by repeating real FHWA files under new ids. They describe no real network.

usage: python -m benchmarks.inputs FOLDER BRIDGES OUT [--years N]
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

RATINGS = ["DECK_COND_058", "SUPERSTRUCTURE_COND_059", "SUBSTRUCTURE_COND_060", "CULVERT_COND_062"]
YEAR = 2022


def repeated(folder: Path, bridges: int) -> tuple[list[str], list[list[str]]]:
    """The header, and rows spread evenly over the files. Every id begins with COPY, to say what it is."""
    rows: list[list[str]] = []
    for path in sorted(folder.glob("??22.txt")):
        header, *lines = (line.split(",") for line in path.read_text("utf-8").splitlines())
        rows += lines
    number = header.index("STRUCTURE_NUMBER_008")
    copies = []
    for copy, start in enumerate(range(0, bridges, len(rows))):
        count = min(len(rows), bridges - start)
        for index in range(count):
            row = list(rows[index * len(rows) // count])
            row[number] = f"COPY{copy}-{row[number].strip()}"
            copies.append(row)
    return header, copies


def earlier_years(header: list[str], rows: list[list[str]], years: int) -> Iterator[int]:
    """Changes `rows` in place into those of each earlier year: a simulated past, inspected biennially."""
    chance, inspected = random.Random(0).random, header.index("DATE_OF_INSPECT_090")
    ratings = [header.index(name) for name in RATINGS]
    for year in range(YEAR - 1, YEAR - years, -1):
        for index, row in enumerate(rows):
            if (index + year) % 2 or year == YEAR - 1:
                row[inspected] = f"6{(year - 1) % 100:02}"
                for column in ratings:
                    if row[column].isdigit() and chance() < 0.12:
                        row[column] = str(min(int(row[column]) + 1, 9))
        yield year


def write(folder: Path, bridges: int, out: Path, years: int = 1) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    header, rows = repeated(folder, bridges)

    def save(year: int) -> Path:
        path = out / f"repeated-{bridges}-{year}.txt"
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(",".join(row) + "\r\n" for row in [header, *rows])
        return path

    return [save(YEAR), *map(save, earlier_years(header, rows, years))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of FHWA's files of 2022")
    parser.add_argument("bridges", type=int)
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument(
        "--years", type=int, default=1, help="also write earlier years, with a simulated past"
    )
    print(*write(**vars(parser.parse_args())), sep="\n")
