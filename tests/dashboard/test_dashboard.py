"""The dashboard in a real browser."""

import csv
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.agronomy.plantings import block, map_of, outline, surveyed
from tests.conftest import SAMPLE, free_port, summary_in
from tests.streams import push
from tobaccostream.outputs import folder


def start(page, kind, **fields):
    page.get_by_text(kind, exact=True).click()
    for label, value in fields.items():
        page.get_by_label(re.compile(f"^{label}")).and_(page.locator("input:not([type=radio])")).fill(str(value))
        page.keyboard.press("Enter")
        page.wait_for_timeout(500)
    page.get_by_role("button", name="Start counting").click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return Path(download.value.path()).read_text(encoding="utf-8")


def test_a_file_runs_to_the_download_and_review_changes_every_output(tab, counted):
    page, count = tab(), counted[0].count
    start(page, "File or folder", Path=f'"{SAMPLE}"')
    expect(page.get_by_role("heading", name=f"{count} tobacco plants")).to_be_visible()
    assert downloaded(page, "plants.csv") == (counted[1] / "plants.csv").read_text(encoding="utf-8")

    page.get_by_text("Review", exact=True).click()
    page.get_by_role("button", name="Not a plant").first.click()
    expect(page.get_by_role("heading", name=f"{count - 1} tobacco plants")).to_be_visible()
    page.get_by_role("button", name="This is a plant").first.click()
    expect(page.get_by_role("button", name="Undo the last of 2")).to_be_visible()
    assert [each["action"] for each in summary_in(Path("sample-count"))["corrections"]] == ["reject", "add"]
    expect(tab("earlier").get_by_text("Corrected by hand")).to_be_visible()


def test_a_bare_area_is_marked_as_a_track_in_review(tab):
    xy, row, _ = block()
    Path("washed").mkdir()
    folder.write(surveyed(map_of(xy[abs(row - 8) > 1]), {"**plot**": outline(0, 0, 22, 19.5)}), Path("washed"))
    assert summary_in(Path("washed"))["stand_percent"] == pytest.approx(85, abs=1)
    page = tab("earlier")
    expect(page.get_by_role("button", name="plots.csv")).to_be_visible()
    page.get_by_text("Review", exact=True).click()
    page.get_by_role("button", name="This is a track").click()
    expect(page.get_by_text("B1: a track")).to_be_visible()
    assert summary_in(Path("washed"))["stand_percent"] == 100


def test_a_live_count_outlasts_its_tab_and_two_tabs_do_not_mix(tab, spawn, counted):
    page, port = tab(), free_port()
    page.get_by_text("Drone pushes to me").click()
    page.get_by_label("Listen on this computer").click()
    page.get_by_role("option", name="127.0.0.1").click()
    start(page, "Drone pushes to me", Port=port, Stream="k1")
    expect(page.get_by_text(f"Stream to rtmp://127.0.0.1:{port}/live/k1")).to_be_visible()
    sender = push(spawn, f"rtmp://127.0.0.1:{port}/live/k1")
    page.wait_for_function("document.querySelector('#preview')?.naturalWidth === 960")
    page.reload()
    expect(page.get_by_text("Plants so far")).to_be_visible()
    page.close()
    assert sender.wait(60) == 0

    other = tab()
    start(other, "Sample flight")
    expect(other.get_by_text("saved in sample-count")).to_be_visible()
    page = tab()
    page.get_by_role("button", name="Still counting").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("saved in live-")).to_be_visible()
    count = json.loads(downloaded(page, "summary.json"))["count"]
    assert count == len(list(csv.DictReader(downloaded(page, "plants.csv").splitlines())))
    assert count == pytest.approx(counted[0].count, rel=0.02)


def test_an_upload_counts_with_its_telemetry(tab, counted):
    page = tab()
    page.get_by_text("Small upload").click()
    page.locator("input[type=file]").set_input_files([SAMPLE, SAMPLE.with_suffix(".SRT")])
    page.wait_for_timeout(2000)
    page.get_by_role("button", name="Start counting").click()
    expect(page.get_by_role("heading", name=f"{counted[0].count} tobacco plants")).to_be_visible()
    expect(page.get_by_role("button", name="plants.geojson")).to_be_visible()


def test_errors_are_plain_sentences_without_passwords(tab):
    page = tab()
    start(page, "File or folder", Path="![x](y) **absent**.mp4")
    expect(page.get_by_role("alert")).to_have_text("![x](y) **absent**.mp4 does not exist.")
    start(page, "Live address", Live=f"rtsp://me:hush-hush@127.0.0.1:{free_port()}/a")
    expect(page.get_by_text("There is no feed at")).to_be_visible()
    assert "hush" not in page.content() and "Traceback" not in page.content()


def test_the_model_page_compares_and_explains(tab):
    page = tab("models")
    expect(page.get_by_role("heading", name="By condition")).to_be_visible()
    page.get_by_role("button", name="Show Grad-CAM").click()
    expect(page.get_by_text("Grad-CAM of yolov8-terrain")).to_be_visible()
