"""Find the table in a CSV file as spreadsheets save it: under title lines, and with any of three delimiters."""

import csv
import re
from collections.abc import Set
from pathlib import Path

from tobaccostream.errors import InputError

DELIMITERS = ",;\t"


def table(path: Path, text: str, needed: Set[str]) -> tuple[list[str], list[list[str]], str]:
    """Return the first line that names the needed columns, the lines below it, and their delimiter."""
    lines = text.splitlines(keepends=True)
    named = ({cell.strip('"\r\n ').casefold() for cell in re.split(f"[{DELIMITERS}]", line)} for line in lines)
    start = next((number for number, cells in enumerate(named) if needed <= cells), None)
    if start is None:
        columns = " and ".join(f"a column named `{name}`" for name in sorted(needed))
        raise InputError(f"{path} needs {columns}. Save it as CSV, with its first line.")
    delimiter = max(DELIMITERS, key=lines[start].count)
    try:
        header, *records = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}.") from error
    return header, records, delimiter
