"""The Compare page."""

import csv
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

import tobaccostream
from tests.agronomy.change.days import later_of, season_of
from tobaccostream.outputs import folder
from tobaccostream.pipeline import stored


def compare(page, *names):
    for name in names:
        page.get_by_role("combobox").click()
        page.get_by_role("option", name=name).click()
        page.keyboard.press("Escape")
    expect(page.get_by_text("In this order")).to_be_visible()
    page.get_by_role("button", name="Compare", exact=True).click()


def test_two_runs_are_compared_in_the_order_flown_and_another_field_is_refused(tab, home, counted):
    june = counted[0]
    gone = [{"action": "reject", "id": int(each), "at": ""} for each in june.plants.id[60:150:10]]
    for name, survey in (("june <b>", june), ("july", june), ("neighbour", later_of(season_of()))):
        (home / name).mkdir()
        folder.write(survey, home / name)
    stored.correct(
        home / "july", tobaccostream.reopen("july"), replace(june.run, corrections=gone, flown_at="2026-07-03")
    )

    page = tab("compare")
    compare(page, "july", "june <b>")
    expect(page.get_by_role("heading", name="9 plants died, 0 new")).to_be_visible(timeout=60_000)
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Places (CSV)").click()
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8").splitlines())
    assert {int(row["earlier_id"]) for row in rows if row["change"] == "died"} == {each["id"] for each in gone}

    page.get_by_role("button", name="Compare other runs").click()
    expect(page.get_by_text("From june <b> (flown on 2026-06-12) to july")).to_be_visible()
    compare(page, "july", "neighbour")
    expect(page.get_by_text("No ground could be proved")).to_be_visible(timeout=60_000)
    assert not (home / "neighbour-changes").exists()
