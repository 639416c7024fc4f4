"""A real server and a real Chromium, and playing as a person does. `tools/screenshots.py` uses them too."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gamenight.envs import read_records
from gamenight.envs.core.records import record_line

_PATIENCE = 180_000  # milliseconds, since a first request compiles
_SEED = 2
SIZES = {"phone": {"width": 390, "height": 844}, "desktop": {"width": 1440, "height": 900}}
TITLES = {
    "pick_a_pen": "Pick a Pen",
    "penk": "Penk!",
    "super_hack_override": "Super Hack Override",
    "code_omega": "Code Omega",
}


@contextmanager
def serving(folder, *flags, port=0, program=None, variables=None):
    """Gives the address."""
    program = program or [Path(sys.executable).with_name("gamenight")]
    command = [*program, "serve", "--no-browser", f"--port={port}", *flags]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(
        command, cwd=folder, env=variables, preexec_fn=heed_ctrl_c, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
            try:
                assert server.wait(60) == 130
            finally:
                server.kill()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


def new_page(browser, size="desktop"):
    """Its agents move without a pause."""
    page = browser.new_context(viewport=SIZES[size], has_touch=size == "phone").new_page()
    page.set_default_timeout(_PATIENCE)
    page.add_init_script("try { localStorage.pace ??= '0' } catch {}")
    return page


def reseed(page, folder):
    """Begins the open game again with fixed dice, which the browser cannot ask for. Gives its file."""
    settle(page)
    path = folder / page.url.partition("file=")[2]
    (record,) = read_records(path)
    path.write_bytes(record_line(record.game.new_state(), record.agents, _SEED, pretrained=record.pretrained))
    page.reload()
    settle(page)
    return path


def begin(page, address, variant, *seats):
    page.goto(address)
    page.get_by_label(next(title for name, title in TITLES.items() if name in variant)).check()
    if page.locator("#edition").is_visible():
        page.select_option("#edition", variant)
    page.select_option("#players", str(len(seats)))
    for seat, name in enumerate(seats):
        page.select_option(f"#seat-{seat}", name)
    page.click("#begin")
    page.wait_for_url("**/game?*")


def settle(page):
    """Waits until the page needs a person."""
    ready = "#targets :enabled, #choices button, #open-review, #trouble, #hand-over, #transport"
    page.wait_for_function(
        """ready => document.body.ariaBusy === "false"
            && [...document.querySelectorAll(ready)].some((one) => one.checkVisibility())""",
        arg=ready,
        polling=10,
    )


def is_over(page):
    settle(page)
    return page.locator("#open-review").is_visible()


def follow_the_hint(page):
    """Clicks on what the champion's best move uses."""
    with page.expect_response("**/api/hint?*") as asked:
        page.click("#hint")
    way = asked.value.json()["moves"][0]["gestures"][0]
    settle(page)
    with page.expect_response("**/api/move?*") as played:
        for name in way["targets"]:
            page.locator(f'.target[data-name="{name}"][aria-pressed=false]').first.click()
        if way["confirm"] or not way["targets"]:
            page.locator("#choices").get_by_text(way["label"]).click()
    assert played.value.ok
    settle(page)


def click_at_random(page, rng):
    """Makes one move, of whatever responds."""
    answers = []
    listen = lambda request: "/api/move" in request.url and answers.append(request)  # noqa: E731
    page.on("request", listen)
    while not answers:
        choices = page.locator(".target.next, #choices button")
        choices.nth(rng.randrange(choices.count())).click()
        settle(page)
    page.remove_listener("request", listen)
