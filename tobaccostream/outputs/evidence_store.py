"""The evidence as the arrays that `survey.npz` holds. Keypoints are left out: the links say what they showed."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from tobaccostream.records import Detections, Evidence, Fix, Link, Look, Outage, Quality, Shot, Stated
from tobaccostream.records.orthomosaic import Orthomosaic

LINK_ARRAYS = ("pairs", "residuals", "ties", "verified")


def packed(evidence: Evidence) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the evidence's arrays, and its part of the archive's JSON."""
    looks, links = evidence.looks, evidence.links
    arrays = {
        "evidence.ids": evidence.ids,
        "evidence.planes": np.array([link.plane for link in links]),
        **_joined("boxes", [look.found.boxes for look in looks]),
        **_joined("confidence", [look.found.confidence for look in looks]),
        **_joined("telemetry", list(evidence.telemetry.values())),
    }
    for name in LINK_ARRAYS:
        arrays |= _joined(name, [getattr(link, name) for link in links])
    about = {
        "looks": [(astuple(look.shot), look.scale, astuple(look.quality)) for look in looks],
        "links": [(link.first, link.second, link.method) for link in links],
        "last_id": evidence.last_id,
        "outages": [astuple(outage) for outage in evidence.outages],
        "videos": list(evidence.telemetry),
        "stated": astuple(evidence.stated),
        "orthomosaic": evidence.orthomosaic and asdict(evidence.orthomosaic),
    }
    return arrays, about


def unpacked(arrays: dict[str, np.ndarray], about: dict[str, Any]) -> Evidence:
    found = map(Detections, _parted("boxes", arrays), _parted("confidence", arrays))
    measured = zip(arrays["evidence.planes"], *(_parted(name, arrays) for name in LINK_ARRAYS))
    return Evidence(
        looks=tuple(
            Look(shot_from(shot), detections, scale=scale, quality=Quality(*quality))
            for (shot, scale, quality), detections in zip(about["looks"], found)
        ),
        links=tuple(Link(*ends, *own) for ends, own in zip(about["links"], measured)),
        ids=arrays["evidence.ids"],
        last_id=about["last_id"],
        outages=tuple(Outage(*each) for each in about["outages"]),
        telemetry=dict(zip(about["videos"], _parted("telemetry", arrays))),
        stated=Stated(*about["stated"]),
        orthomosaic=Orthomosaic.from_json(about["orthomosaic"]) if about.get("orthomosaic") else None,
    )


def shot_from(stored: Sequence[Any]) -> Shot:
    source, index, time_s, size, fix, *window = stored  # format 1 has no window
    return Shot(source, index, time_s, tuple(size), Fix(*fix), *map(tuple, window))


def _joined(name: str, parts: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Return many arrays as two: their values end to end, and their shapes."""
    values = np.concatenate([each.ravel() for each in parts]) if parts else np.empty(0)
    return {f"evidence.{name}": values, f"evidence.{name}.shapes": np.array([each.shape for each in parts], int)}


def _parted(name: str, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
    shapes = arrays[f"evidence.{name}.shapes"]
    parts = np.split(arrays[f"evidence.{name}"], np.cumsum([shape.prod() for shape in shapes], dtype=int))
    return [part.reshape(shape) for part, shape in zip(parts, shapes)]
