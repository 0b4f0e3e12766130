"""The map as a function of looks and links: on hard ground, with wrong links, and with ground never seen."""

from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import assessed, flown, mapped, scored
from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.mapping.derive import derive
from tobaccostream.records import Detections, Outage, Texture
from tobaccostream.simulation import field, scoring, scripted, telemetry
from tobaccostream.simulation.flight import Flight, Waypoint, legs
from tobaccostream.simulation.land import TallCrop, Terraces, Tree
from tobaccostream.simulation.scripted import Script

FIELD = field.plant((46, 46), seed=9, heading_deg=0)
SURVEY = Flight(legs((15, 13), 3, 7, 20, 10), speed=4)
STEPS = Terraces(1.3, 6.5, 1.5, 90, 1, (23, 23))


@pytest.fixture(scope="module")
def survey():
    looks = list(scripted.looks(FIELD, SURVEY, Script(16)))
    return mapped(looks), looks


def errors(field_map, looks, flight=SURVEY):
    score = scored(field_map, FIELD, {"flight": flight}, looks)
    return score.missed + score.doubled + score.false


@pytest.mark.parametrize(
    "changes",
    [
        {"terraces": STEPS, "route": legs((16, 13), 3, 6, 20, 13)},
        {"terraces": STEPS, "route": legs((13, 29), 3, 5, 20, 13, heading_deg=90, turning=1)},
        {"tall_crop": TallCrop(1.4, (22, 22), 70)},
        {"trees": (Tree(18, 20, 1.6, 4), Tree(27, 28, 2, 4))},
    ],
    ids=["along terraces", "across terraces", "two heights", "trees"],
)
def test_ground_with_steps_is_counted_once(changes):
    flight = replace(SURVEY, **changes)
    field_map, score = flown(FIELD.only(flight.plantable), flight, every=18)
    assert abs(score.error) <= 0.01 and score.f1 >= 0.99 and assessed(field_map).reliable, score


def test_a_changing_and_unrecorded_tilt_leaves_the_map_true():
    route = [(14, 12, 7, 0, 0), (14, 22, 9, 20, 0), (20, 29, 12, 70, 25), (29, 27, 13, 140, 20), (29, 17, 9, 200, 0)]
    flight = Flight([Waypoint(*each) for each in route], 3, barrel=0.05)
    field_map = flown(FIELD, flight, every=16, telemetry=True, dialect=telemetry.CONSUMER)[0]
    true = FIELD.plants[scoring.identified(field_map, field_map.plants, {"flight": flight}, FIELD.plants)[1]] * (1, -1)
    fitted = geometry.fit_similarity(field_map.plants.xy, true)
    assert np.median(np.linalg.norm(geometry.project(fitted, field_map.plants.xy) - true, axis=1)) < 0.1
    assert np.hypot(*fitted[:2, 0]) == pytest.approx(1, abs=0.03) and assessed(field_map).reliable


def test_mapping_the_evidence_again_changes_nothing(survey):
    field_map, again = survey[0], derive(survey[0].evidence)
    assert np.array_equal(again.plants.id, field_map.plants.id) and np.array_equal(again.plants.xy, field_map.plants.xy)
    assert field_map.dropped_links == ()


def test_a_link_one_plant_off_is_dropped(survey):
    evidence = survey[0].evidence
    number = max(range(len(evidence.links)), key=lambda n: len(evidence.links[n].pairs) * (n > len(evidence.looks)))
    link = evidence.links[number]
    centres = boxes.centres(evidence.looks[link.second].found.boxes)
    step = np.array([0, 0.55 * SURVEY.focal_px / 9.8])
    rows, partners = neighbours.assign(centres[link.pairs[:, 1]] + step, neighbours.Neighbours(centres), np.array(15))
    wrong = replace(link, pairs=np.c_[link.pairs[rows, 0], partners], ties=link.ties + np.array([(0, 0), step]))
    field_map = derive(replace(evidence, links=(*evidence.links[:number], wrong, *evidence.links[number + 1 :])))
    assert field_map.dropped_links == (number,) and errors(field_map, survey[1]) <= errors(*survey) + 1


@pytest.mark.parametrize("place", [0, 20, 999])
def test_a_link_between_different_ground_is_dropped_whenever_it_was_made(survey, place):
    evidence = survey[0].evidence
    links, last = list(evidence.links), len(evidence.looks) - 1
    links.insert(place, replace(links[0], second=last, pairs=links[0].pairs[:3] % 50))
    field_map = derive(replace(evidence, links=tuple(links)))
    assert field_map.dropped_links == (min(place, len(links) - 1),)
    assert errors(field_map, survey[1]) <= errors(*survey) + 1 and assessed(field_map).reliable


@pytest.mark.parametrize("seed", range(6))
def test_senseless_links_give_the_right_count_or_a_marked_one(survey, seed):
    rng, evidence = np.random.default_rng(seed), survey[0].evidence
    links = list(evidence.links)
    for number in rng.choice(len(links), 3):
        link, wild = links[number], rng.normal(0, 1, (3, 3)) * [[0.6, 0.6, 300], [0.6, 0.6, 300], [1e-3, 1e-3, 0]]
        changes = [{"ties": rng.uniform(0, 700, link.ties.shape)}, {"plane": link.plane @ (np.eye(3) + wild)}]
        links[number] = replace(link, **changes[seed % 2])
    result = assessed(derive(replace(evidence, links=tuple(links))))
    assert not result.reliable or result.count == pytest.approx(len(survey[0].plants), rel=0.02)


def test_overlap_that_no_link_verified_holds_possible_doubles():
    flight = Flight(legs((15, 13), 2, 8, 20, 10), speed=4)
    evidence = flown(FIELD, flight, every=16)[0].evidence
    chain = tuple(link for link in evidence.links if link.second == link.first + 1)
    # The way back sees its plants half a step off, as it would on a terrace, so that they do not fall on one spot.
    looks = [
        replace(
            look, found=replace(look.found, boxes=look.found.boxes + np.array([30, 0, 30, 0]) * (look.shot.time_s > 8))
        )
        for look in evidence.looks
    ]
    field_map = derive(replace(evidence, looks=tuple(looks), links=chain))
    extra = len(field_map.plants) - len(derive(evidence).plants)
    assert extra > 50 and field_map.possible_doubles >= 0.7 * extra
    assert "counted twice" in assessed(field_map).summary["unreliable_because"][0]


def without(flight, start_s, end_s):
    looks = scripted.looks(FIELD, flight, Script(10, telemetry=True))
    kept = [look for look in looks if not start_s < look.shot.time_s < end_s]
    return assessed(mapped(kept, outages=[Outage("flight", start_s, end_s, "The link was down")]))


@pytest.mark.parametrize(("end_s", "span"), [(6, "from 0:02 to 0:06"), (np.inf, "from 0:02 on")])
def test_ground_flown_with_no_picture_marks_the_count(end_s, span):
    summary = without(Flight([Waypoint(20, 6, 10), Waypoint(20, 40, 10)], 4), 2, end_s).summary
    assert "count" in summary["unreliable_figures"] and f"The link was down {span}" in summary["unreliable_because"][0]


@pytest.mark.parametrize(
    "route",
    [
        [Waypoint(20, 6, 10), Waypoint(20, 36, 10), Waypoint(20, 6, 10)],
        [Waypoint(20, 6, 10), Waypoint(20, 7, 10, wait_s=7), Waypoint(20, 36, 10)],
    ],
    ids=["flown again", "hovering"],
)
def test_an_outage_that_cost_no_ground_marks_nothing(route):
    assert "count" not in without(Flight(route, 4), 2, 6).summary["unreliable_figures"]


def test_broken_looks_in_a_turn_mark_the_ground_that_only_they_passed():
    flight = Flight(legs((15, 13), 2, 6, 14, 7, turning=1), speed=4)
    looks = list(scripted.looks(FIELD, flight, Script(10)))
    turning = [number for number, look in enumerate(looks) if 40 < flight.states[look.shot.index, 3] < 140]
    for number in turning:
        looks[number] = replace(looks[number], found=Detections(), texture=Texture())
    field_map = mapped(looks)
    assert scored(field_map, FIELD, {"flight": flight}, looks).error < -0.02
    assert "could not be used" in " ".join(assessed(field_map).summary["unreliable_because"])


def test_a_view_too_flat_to_count_is_marked():
    flight = Flight([Waypoint(23, 3, 4, tilt_deg=56), Waypoint(23, 12, 4, tilt_deg=56)], 3)
    assert "too flat" in " ".join(assessed(flown(FIELD, flight, every=8)[0]).summary["unreliable_because"])
