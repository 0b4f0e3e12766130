from dataclasses import replace

import numpy as np
import pytest

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections, Texture
from tobaccostream.registration import guess, verify
from tobaccostream.registration.guess import Hints
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.linking import register
from tobaccostream.simulation import field, scripted
from tobaccostream.simulation.flight import Flight, Waypoint
from tobaccostream.simulation.land import TallCrop

FIELD = field.plant((40, 40), seed=7, heading_deg=0)
MOVE = Flight([Waypoint(20, 18, 10), Waypoint(20, 21.5, 10)], speed=3)


def two_looks(planting=FIELD, flight=MOVE, **script):
    return list(scripted.looks(planting, flight, scripted.Script(999, **script)))


def linked(first, second, hints=None):
    return register(Landmarks(0, first), Landmarks(1, second), hints or Hints()).link


def plants_of(look, flight=MOVE, planting=FIELD):
    """Return the true plant of each detection."""
    pixels = flight.to_picture(look.shot.index, planting.plants, flight.crop_height(planting.plants))[0]
    return Neighbours(pixels).nearest(boxes.centres(look.found.boxes))[1][:, 0]


def assert_true(link, first, second, **truth):
    ours, theirs = plants_of(first, **truth), plants_of(second, **truth)
    right = ours[link.pairs[:, 0]] == theirs[link.pairs[:, 1]]
    assert right.mean() >= 0.95 and right.sum() >= 0.85 * len(np.intersect1d(ours, theirs))


@pytest.mark.parametrize("steps", [-2, -1, 1, 2])
def test_a_start_shifted_along_the_row_never_gives_a_shifted_link(steps):
    first, second = two_looks()
    shifted = geometry.similarity(shift=(0, steps * 0.55 * MOVE.focal_px / 9.8)) @ linked(first, second).plane
    first, second = (replace(look, texture=Texture()) for look in (first, second))
    assert_true(linked(first, second, Hints(shifted, followed=True)), first, second)


def test_crops_of_two_heights_in_one_picture_are_both_matched():
    flight = replace(MOVE, tall_crop=TallCrop(1.7, (20, 20), 90))  # the tall half moves one step of the row further
    first, second = two_looks(flight=flight)
    assert_true(linked(first, second), first, second, flight=flight)


def test_a_few_plants_that_all_disagree_refuse_a_weak_start():
    first, second = two_looks()
    link = linked(first, second)
    pairs = link.pairs[np.linspace(5, len(link.pairs) - 5, 6).astype(int)]
    ours, theirs = first.found[pairs[:, 0]], second.found[pairs[:, 1]]
    first, hints = replace(first, found=ours, texture=Texture()), Hints(link.plane, followed=True)
    assert linked(first, replace(second, found=theirs, texture=Texture()), hints) is not None
    elsewhere = Detections(theirs.boxes + np.array([45, 0, 45, 0]), theirs.confidence)
    assert linked(first, replace(second, found=elsewhere, texture=Texture()), hints) is None


def test_other_plants_on_matching_texture_are_refused():
    first, second = two_looks()
    other = two_looks(field.plant((40, 40), seed=8, heading_deg=40))[1]
    assert linked(first, replace(second, found=other.found)) is None


def test_a_link_is_verified_only_where_the_plants_agree():
    first, second = two_looks()
    other = two_looks(field.plant((40, 40), seed=8, heading_deg=40))[1].found
    west, east = boxes.centres(second.found.boxes)[:, 0] < 800, boxes.centres(other.boxes)[:, 0] > 830
    link = linked(first, replace(second, found=second.found[west] + other[east]))
    spots = geometry.grid(first.shot.size, 32, 18)
    spots = spots[geometry.margin(geometry.project(link.plane, spots), second.shot.size) > 40]
    verified = verify.covers(link.verified, spots, first.shot.size)
    assert verified[spots[:, 0] < 700].mean() > 0.95 and verified[spots[:, 0] > 950].mean() < 0.2


def test_known_plants_start_a_link_although_the_rough_map_is_sheared():
    first, second = (Landmarks(number, look) for number, look in enumerate(two_looks()))
    plane = register(first, second, Hints()).link.plane
    known = first.points[geometry.margin(geometry.project(plane, first.points), second.size) > 0]
    sheared = np.array([[1.2, 0.25, -100], [0, 0.85, 40], [0, 0, 1]]) @ plane
    start = next(guess.starts(first, second, Hints(sheared, known=(known, geometry.project(plane, known)))))
    assert start.method == guess.Method.KNOWN
    assert geometry.project(start.plane, known) == pytest.approx(geometry.project(plane, known), abs=1)
