"""What a result keeps of its looks and links, and what can be done with them."""

import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.conftest import COMMAND, SAMPLE, summary_in
from tobaccostream.agronomy import corrections
from tobaccostream.cli import main
from tobaccostream.errors import InputError
from tobaccostream.pipeline import stored

STORED = Path(__file__).parents[1] / "stored"


def test_a_result_is_mapped_again_to_the_same_tables(counted):
    shutil.copytree(counted[1], "run")
    assert main(["remap", "run"]) == 0
    for name in ("plants.csv", "gaps.csv"):
        assert Path("run-remapped", name).read_bytes() == Path("run", name).read_bytes()
    assert Path("run-remapped/report.html").exists() and summary_in(Path("run-remapped"))["reliable"]


def test_a_scale_can_be_given_afterwards_and_corrections_are_kept():
    survey = tobaccostream.count(shutil.copy(SAMPLE, "bare.mp4"), "run")
    assert survey.summary["plants_per_ha"] is None
    survey = stored.correct(Path("run"), survey, corrections.rejecting(survey, int(survey.plants.id[40])))
    survey = stored.correct(Path("run"), survey, corrections.filling(survey, int(survey.gaps.id[0])))
    Path("bare.mp4").unlink()

    again = tobaccostream.remap("run", "again", row_spacing=1.1)
    assert again.summary["plants_per_ha"] == pytest.approx(15_500, rel=0.03) and again.reliable
    assert np.array_equal(again.plants.id, survey.plants.id) and np.array_equal(again.gaps.id, survey.gaps.id)
    assert tobaccostream.remap("again").summary["plants_per_ha"] == again.summary["plants_per_ha"]
    with pytest.raises(InputError, match="already holds files"):
        tobaccostream.remap("run", "again")
    with pytest.raises(InputError, match="model cannot be changed"):
        tobaccostream.remap("run", model="rosette")


def test_a_result_of_format_1_can_be_corrected_but_not_mapped_again():
    folder = Path(shutil.copytree(STORED / "result-1", "old"))
    survey = tobaccostream.reopen(folder)
    stored.correct(folder, survey, corrections.rejecting(survey, int(survey.plants.id[9])))
    again = tobaccostream.reopen(folder)
    assert again.count == survey.count - 1 and again.run.corrections[:-1] == survey.run.corrections
    with pytest.raises(InputError, match="Count its footage again"):
        tobaccostream.remap(folder)


def test_a_result_stored_in_format_2_opens_whole_and_maps_again():
    survey, summary = tobaccostream.reopen(STORED / "result-2"), summary_in(STORED / "result-2")
    for key in ("count", "missing_plants", "corrections", "sources", "on_earth"):
        assert survey.summary[key] == summary[key]
    assert summary["corrections"] and survey.gallery.mosaic
    assert np.isin(tobaccostream.remap(STORED / "result-2").plants.id, survey.plants.id).mean() > 0.99


def test_verbose_tells_each_link_and_debug_draws_it():
    told = subprocess.run([*COMMAND, SAMPLE, "--out", "out", "--verbose", "--debug"], capture_output=True, text=True)
    links = tobaccostream.reopen("out").field_map.evidence.links
    assert len(links) >= 10
    for link in links:
        assert f"link {link.first}-{link.second}: from {link.method}, {len(link.pairs)} plants" in told.stderr
        assert cv2.imread(f"out/debug/{link.second:05}-{link.first:05}-linked.jpg").std() > 20


def test_the_costly_matcher_ties_real_photos_that_share_a_sliver(shared):
    photos = sorted((shared / "lettuce/b/images").iterdir())[13:15]
    assert [link.method for link in tobaccostream.count(photos).field_map.evidence.links] == ["fine texture"]
