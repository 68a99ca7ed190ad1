"""An installer's first hour, in Chromium. The tests check it, and a script photographs it."""

import re
import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from edge.operations.accounts import set_password
from edge.operations.commission.steps import steps_of
from edge.operations.control import ask
from edge.simulate.people import COLLINS, HOPPER
from edge.vision.track import LOST_AFTER_S
from support.acting import scene
from support.console import PASSWORD, USER, address
from support.peers import ON, wait_until
from support.site import on_disk

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True},
    "desktop": {"viewport": {"width": 1280, "height": 860}},
}
PATIENCE_MS = 120_000
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        assert path, "These tests need Chromium: apt-get install chromium"
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


class Journey:
    def __init__(self, browser, screen, site, gate, board, photograph=None, **options):
        self.site, self.gate, self.board, self._photograph = site, gate, board, photograph
        self.page = browser.new_page(base_url=address(site), **SCREENS[screen], **options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.problems, self.questions = [], []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("console", self._note_complaint)
        self.page.on("dialog", self._agree)

    def _note_complaint(self, message):
        if "Content Security Policy" in message.text or re.search(
            "status of (404|5)", message.text
        ):
            self.problems.append(message.text)

    def _agree(self, dialog):
        self.questions.append(dialog.message)
        dialog.accept()

    def look(self, name):
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"], f"{name} scrolls sideways"
        assert not self.problems
        if self._photograph:
            self._photograph(self.page, name)

    def open(self, tab):
        with self.page.expect_navigation():
            self.page.get_by_role("navigation").get_by_role("link", name=tab).click()

    def press(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        button.or_(self.page.get_by_role("link", name=name, exact=True)).click()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def sign_in(self, hint="Stand in front of the camera."):
        set_password(self.site.config, USER, PASSWORD)
        self.page.goto("/people")
        self.fill("Name", USER)
        self.fill("Password", "not the password")
        self.press("Sign in")
        self.sees("Wrong name or password.")
        self.look("sign-in")
        self.fill("Password", PASSWORD)
        self.press("Sign in")
        self.sees(hint)

    def enrol_from_the_camera(self, name):
        self.open("People")
        self.press("Enrol")
        self.fill("Name", name)
        self.page.get_by_label("They have agreed").check()
        self.page.get_by_text("Groups, dates and card").click()
        self.fill("Card number", "18:12345")
        self.page.get_by_text("Groups, dates and card").click()
        self.gate.show(scene(self.site.pipeline, COLLINS))
        self.sees("Good. Hold it there.")
        self.look("enrol")
        self.press("Enrol from the camera")
        self.sees("Working…")
        self.gate.clear()
        self.sees(f"{name} is enrolled.")
        self.sees("Recorded by console user ada")
        expect(self.page.get_by_label("Card number")).to_have_value("18:12345")

    def enrol_from_a_photo(self, name):
        self.page.goto("/enrol")
        self.press("Photos")
        self.page.locator("[type=file]").set_input_files(HOPPER)
        self.fill("Name", name)
        self.press("Enrol from these photos")
        self.sees(f"{name} is enrolled.")

    def commission(self, mode, steps=None):
        """With so many `steps`, it is stopped after them."""
        self.open("Set up")
        self.page.locator(f"[data-mode-card={mode}]").get_by_text("Commission").first.click()
        bands = ("vis", "nir") if mode == "both" else (mode,)
        for number, step in enumerate(steps_of(mode)[:steps]):
            self.sees(f"Step {number + 1} of 32")
            self.sees(step.prompt)
            self._show_until_taken(step.prompt, number, bands, f"commission-{mode}-{number + 1}")
        self.sees(f"Step {steps + 1} of" if steps else "All 32 steps are done")
        self.gate.clear()
        if steps:
            self.press("Stop")
            self.sees("The commissioning was stopped.")
        else:
            expect(self.page.locator(f"[data-mode-card={mode}]")).to_contain_text("PASSED")
        self.look("commission")

    def _show_until_taken(self, prompt, number, bands, name):
        for pose in range(number, 400, 40):
            self.gate.do_as_told(prompt, pose, bands)
            if pose in (0, 17):
                self.sees("Good. Hold it there.")
                self.look(name)
            with self.page.expect_response("**/look/*"):
                self.press("Ready")
            wait_until(lambda: self._progress["phase"] != "looking", 120)
            if self._progress["done"] > number:
                return

    @property
    def _progress(self):
        return ask(self.site.config, "commission_progress")

    def arm_untested(self, mode):
        self.page.locator(f"[data-mode-card={mode}]").get_by_text("Arm untested").click()
        self.sees("Armed untested. This is logged.")

    def be_let_in(self, name, moment):
        assert ON not in self.board.commands
        self.open("Live")
        # A visit that began before the mode was armed has had its answer, so it must end first.
        self.sees("Stand in front of the camera.")
        time.sleep(1.2 * LOST_AFTER_S)
        self.gate.show(moment)
        wait_until(lambda: ON in self.board.commands, 120)
        expect(self.page.locator("[data-stage=Identity]")).to_contain_text(name)
        expect(self.page.locator("[data-stage=Door]")).to_contain_text("Armed")
        expect(self.page.locator(".log li").first).to_contain_text("Unlocked")
        for band in self.gate.webcams:
            expect(self.page.locator(f"[data-band={band}] .box")).to_be_visible()
        self.look("live")
        self.gate.clear()

    def search(self, name):
        self.open("Events")
        self.look("events")
        self.fill("Person", name)
        self.page.get_by_label("Decision").select_option("granted")
        with self.page.expect_navigation():
            self.press("Search")
        expect(self.page.locator(".log li").first).to_contain_text(name)
        expect(self.page.locator(".log .pill", has_not_text="Granted")).to_have_count(0)
        with self.page.expect_download() as download:
            self.press("Export CSV")
        return download.value.path().read_text("utf-8-sig")

    def visit_the_other_pages(self):
        for tab in ("Hours", "Door", "Health", "People"):
            self.open(tab)
            self.look(tab.lower())

    def erase(self, name):
        self.open("People")
        self.fill("Name, id or card", name[-7:])
        with self.page.expect_navigation():
            self.press("Search")
        self.page.get_by_text(name).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(name)
        self.look("person")
        assert name.encode() in on_disk(self.site)
        self.press("Erase person")
        self.sees(f"{name} is erased.")
        assert self.questions[-1].startswith(f"Erase {name}?")
        assert name.encode() not in on_disk(self.site)
