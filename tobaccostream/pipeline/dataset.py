"""Write some of a result's looks and their plants as a YOLO dataset, to be corrected and trained on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tobaccostream import geometry
from tobaccostream.agronomy import corrections
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.options import PathLike
from tobaccostream.outputs import archive
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline import revisiting
from tobaccostream.records import FieldMap, Places
from tobaccostream.support.storage import require_empty, typed_path

JPEG_QUALITY = 95
NAME = "tobacco"


def export(
    path: PathLike, out: Path, pictures: int, footage: PathLike | Sequence[PathLike] | None = None
) -> tuple[int, int]:
    """Return how many pictures and boxes were written. The looks are spread over the field."""
    if pictures < 1:
        raise InputError("A dataset needs one picture or more.")
    field_map, run, _ = archive.read(typed_path(path))
    require_empty(out, "Give another folder.")
    footage = revisiting.locate(run, typed_path(path), footage)
    plants = corrections.applied(field_map.plants, run.corrections)
    middles = np.array(
        [geometry.project(view, size / 2) for view, size in zip(field_map.views.to_map, field_map.sizes)]
    )
    with_plants = np.unique(plants.look) if len(plants) else np.arange(len(middles))
    chosen = set(with_plants[neighbours.spread(middles[with_plants], pictures)].tolist())

    files, written = {"data.yaml": f"train: images\nval: images\nnames: [{NAME}]\n".encode()}, 0
    files["labels/classes.txt"] = f"{NAME}\n".encode()  # LabelImg reads the names from here
    for look, image in revisiting.pictures(field_map, footage, chosen):
        shot, found = field_map.shots[look], in_look(field_map, plants, look)
        shares = np.c_[boxes.centres(found), boxes.sides(found)] / np.tile(shot.size, 2)
        stem, written = f"{Path(shot.source).stem}-look-{look:05}", written + len(found)
        files[f"images/{stem}.jpg"] = jpeg(image, JPEG_QUALITY)
        files[f"labels/{stem}.txt"] = "".join("0 {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*row) for row in shares).encode()
    for name, data in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(data)
    return len(chosen), written


def in_look(field_map: FieldMap, plants: Places, look: int) -> np.ndarray:
    """Return the box of each plant in a look: as detected there, or else carried to it through the map."""
    on_map = boxes.from_centres(plants.xy, plants.diameter[:, None])
    found = geometry.project_boxes(np.linalg.inv(field_map.views.to_map[look]), on_map)
    seen, is_seen = plants.box.astype(float), plants.look == look
    if evidence := field_map.evidence:
        ids = evidence.ids[slice(*evidence.starts[look : look + 2])]
        _, rows, detections = np.intersect1d(plants.id, ids, return_indices=True)
        seen[rows], is_seen[rows] = evidence.looks[look].found.boxes[detections], True
    if is_seen.any():
        # Measured from the nearest detected plant, so that the bends of hill and lens cancel.
        nearest = Neighbours(plants.xy[is_seen]).nearest(plants.xy)[1][:, 0]
        found += np.tile(boxes.centres(seen[is_seen]) - boxes.centres(found[is_seen]), 2)[nearest]
    found[is_seen] = seen[is_seen]
    size, stretch = field_map.shots[look].size, field_map.views.stretch
    is_shown = (geometry.margin(boxes.centres(found), size) > 0) & (stretch[plants.look] == stretch[look])
    return boxes.clip(found[is_shown], size)
