"""The manual names what the code has, and its links lead somewhere."""

import re

import pytest
from support.paths import BIN, ROOT
from support.site import run

from edge.values import Reason

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models/README.md"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_every_reason_and_command_is_listed():
    events, commands = ((ROOT / f"docs/{name}.md").read_text() for name in ("events", "commands"))
    assert [each.value for each in Reason if f"`{each.value}`" not in events] == []
    listing = run(BIN / "nightgate", "--help").stdout.partition("Commands:")[2]
    names = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert "run" in names
    assert [name for name in names if f"`{name}" not in commands] == []
