"""Headless browsers, servers for them to visit, and the steps that many browser tests share."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import command
from tindahan_env.web.server import listening, make_server

PATIENCE = int(os.environ.get("TINDAHAN_PATIENCE", 180_000))  # milliseconds; a first move may compile
expect.set_options(timeout=PATIENCE)

# Neither browser may call its makers. Playwright turns off much else, such as telemetry and updates.
CHROMIUM = {"args": ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]}
CHROMIUM["args"] += ["--disable-background-networking", "--disable-component-update"]
FIREFOX = {
    "channel": "moz-firefox",  # an ordinary build, driven by WebDriver BiDi
    "firefox_user_prefs": {
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "dom.push.connection.enabled": False,
        "browser.region.network.url": "",
        "ui.prefersReducedMotion": 1,
        "fission.autostart": False,  # fewer processes to start
        "dom.ipc.processPrelaunch.enabled": False,
    },
}


@contextmanager
def launched(kind, home):
    """The one named by TINDAHAN_CHROMIUM or TINDAHAN_FIREFOX, else one on the PATH, else Playwright's Chromium."""
    with sync_playwright() as playwright:
        names = {
            "chromium": ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path),
            "firefox": ("firefox-esr", "firefox"),
        }
        variable = f"TINDAHAN_{kind.upper()}"
        if not (path := os.environ.get(variable) or next(filter(None, map(shutil.which, names[kind])), None)):
            pytest.skip(f"no {kind}: install it, or name it in {variable}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        environment |= {"HOME": str(home), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # which lets that server be changed
        settings = CHROMIUM if kind == "chromium" else FIREFOX
        with getattr(playwright, kind).launch(executable_path=path, env=environment, **settings) as browser:
            yield browser


@contextmanager
def served(app):
    """Gives the address of an application that runs in this process."""
    server = make_server(app, listener := listening(0))
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join(10)


@contextmanager
def serve_command(folder, *flags):
    """Gives the process of `tindahan serve`, and its address."""
    with subprocess.Popen(command("serve", *flags), cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.kill()


@contextmanager
def visiting(browser, address, pace=0, **settings):
    """A page that must raise no error, break no policy, and ask nothing of another site."""
    faults = []
    with browser.new_context(reduced_motion="reduce", **settings) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(f"if (location.protocol === 'http:') localStorage.pace ??= {pace}")
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        context.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page = context.new_page()
        page.goto(address)
        yield page
    assert faults == []


def settle(page, part="table"):
    page.locator(f"#{part}[aria-busy=false]").wait_for()


def retype(field, number):
    """In Firefox, Playwright's `fill` adds to what a field for numbers holds."""
    field.press("ControlOrMeta+a")
    field.press_sequentially(str(number))


def tap(page, x, y):
    """Playwright has no touch screen for Firefox."""
    (page.mouse.click if page.context.browser.browser_type.name == "firefox" else page.touchscreen.tap)(x, y)


def sit(page, game="tindahan", rules=(), **choices):
    page.check(f"[value={game}]")
    for name, value in choices.items():
        page.select_option(f"[name={name}]", value)
    if rules:
        page.click("summary >> text=House rules")
    for name, value in dict(rules).items():
        field = page.locator(f"#house-rules [data-rule={name}] input")
        field.set_checked(value) if isinstance(value, bool) else retype(field, value)
    page.click("#sit")
    expect(page.locator("#lobby")).to_be_hidden()
    settle(page)


def join(page, state):
    """Sit at a table that was set up without the page."""
    page.evaluate("id => location.hash = id", state["id"])
    expect(page.locator("#lobby")).to_be_hidden()
    page.locator(
        f"#table[aria-busy=false]:has(#hand [data-move={state['frames'][-1]['hands'][state['seat']][0]}])"
    ).wait_for()


def table_of(page):
    """Enough of its state to ask a `Site` about it."""
    return {"id": page.evaluate("location.hash.slice(1)"), "turn": 0}


def moves(page, selector):
    return page.eval_on_selector_all(selector, "pieces => pieces.map(piece => piece.dataset.move)")


def numbers(locator):
    return [int(text.replace("\N{MINUS SIGN}", "-")) for text in locator.all_inner_texts()]


def play_first_move(page):
    page.locator("#place [data-lit]").first.click()
    settle(page)
