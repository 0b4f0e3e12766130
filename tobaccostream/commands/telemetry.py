import csv
import sys
from argparse import Namespace
from dataclasses import astuple

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.outputs.tables import numbers
from tobaccostream.sources import photos, telemetry, video
from tobaccostream.support.storage import typed_path


def run(arguments: Namespace) -> int:
    path = typed_path(arguments.file)
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.suffix.lower() in photos.SUFFIXES | photos.OTHER_SUFFIXES:
        records = np.array([[0, *astuple(photos.describe(path).fix)]])
    else:
        records = (
            video.Video(path).telemetry[0] if path.suffix.lower() in video.SUFFIXES else telemetry.read(path)
        ).records
    given = [index for index in range(records.shape[1]) if index < 4 or np.isfinite(records[:, index]).any()]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(telemetry.COLUMNS[index] for index in given)
    writer.writerows(zip(*(numbers(records[:, index], 8) for index in given)))
    if not np.isfinite(records[:, 1]).any():
        print(f"{path.name} holds no GPS position.", file=sys.stderr)
    return 0
