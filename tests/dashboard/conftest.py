"""One browser and one dashboard for all these tests.

tab(path, size, scheme)   opens a page on the shared dashboard
home                      is that dashboard's folder, and the test's; it starts each test empty
result                    is a copy of the sample's result there; `tab(links.address(result))` opens it
dashboard                 can `stop()`, `start()` and `restart()`, on the same port and folder
"""

import os
import re
import shutil
import subprocess

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import COMMAND, free_port, listening, program, wait_for

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]  # fmt: skip
LAPTOP, PHONE = (1280, 800), (390, 720)
NO_SPINNING = """{ // a spinner takes a core from the work that it waits for
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { animation: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""
PATIENCE_MS = 60_000
GIVING_WAY_MS = 120_000  # the longest wait, for work that yields to whatever else the computer is doing
expect.set_options(timeout=PATIENCE_MS)


class Dashboard:
    def __init__(self, home, settings):
        self.home, self.port, self.process = home, free_port(), None
        self._environment = os.environ | {"XDG_CONFIG_HOME": str(settings)}
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        if not self.process or self.process.poll() is not None:
            command = [*COMMAND, "dashboard", "--port", str(self.port), "--no-browser"]
            self.process = subprocess.Popen(
                command, cwd=self.home, env=self._environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
            wait_for(lambda: listening(self.port))

    def stop(self):
        """End it as a power cut would."""
        if self.process:
            self.process.kill()
            self.process.wait(60)

    def restart(self):
        children = psutil.Process(self.process.pid).children()
        self.stop()
        wait_for(lambda: all(map(has_ended, children)))  # a count holds its folder until it has saved
        self.start()


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """It has a profile, so that Streamlit's scripts are compiled once."""
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"), executable_path=program("chromium"), args=[*QUIET, "--disable-gpu"]
        )
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(NO_SPINNING)
        yield context


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    server = Dashboard(tmp_path_factory.mktemp("dashboard"), tmp_path_factory.mktemp("settings"))
    yield server
    server.stop()


@pytest.fixture
def dashboard(_server, in_scratch, monkeypatch, tmp_path_factory):
    """A test that leaves a count running must stop it, or `stop()` the dashboard."""
    aside = tmp_path_factory.mktemp("left")
    for left in _server.home.iterdir():
        left.rename(aside / left.name)  # in one step, as the server may still be writing a result's files
    monkeypatch.chdir(_server.home)
    _server.start()
    return _server


@pytest.fixture
def home(dashboard):
    return dashboard.home


@pytest.fixture
def result(home, counted, request):
    """It is named after the test, so that nothing which the server remembers of another test's applies."""
    return shutil.copytree(counted[1], home / re.sub(r"\W+", "-", request.node.name)[-60:])


@pytest.fixture
def tab(browser, dashboard):
    """Open tabs, and check that none asks for anything outside this computer."""
    asked, (blank,) = [], browser.pages

    def note(request):
        asked.append(request.url)

    def opened(path="", size=LAPTOP, scheme="light"):
        page = browser.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(color_scheme=scheme)
        page.goto(path if path.startswith("http") else f"{dashboard.url}/{path.removeprefix('./')}")
        return page

    browser.on("request", note)
    yield opened
    for page in set(browser.pages) - {blank}:
        page.close()
    browser.remove_listener("request", note)
    assert not [url for url in asked if not re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url)]


def release(page, held):
    """Let a request go on that `page.route` has held, or is about to."""
    wait_for(lambda: page.wait_for_timeout(1) or held)  # routes are served only during a call to the browser
    held[0].continue_()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
