"""Chromium, and what it makes of a report."""

import io
import re
import shutil
import unicodedata
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

# Visible elements that stick out of the window, or that cut or scroll their own content.
_OVERFLOWING = """() => [...document.body.querySelectorAll('*')].filter(element =>
    element.checkVisibility() && (element.getBoundingClientRect().right > innerWidth + 1
        || getComputedStyle(element).overflow != 'visible' && element.tagName != 'IMG')
    ).map(element => element.outerHTML.slice(0, 80))"""


@contextmanager
def new_page():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()


def overflowing(page, width, media="screen"):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    return page.evaluate(_OVERFLOWING)


def cells_missing_in_print(page):
    def squeezed(text):
        return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))

    page.set_viewport_size({"width": 1200, "height": 800})
    page.emulate_media(media="screen")
    rows = page.locator("table.rows tr:visible, table.matrix tbody tr:visible").all_inner_texts()
    assert len(rows) > 10
    page.emulate_media(media="print")
    pages = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    printed = squeezed("".join(each.extract_text() for each in pages))
    return [row for row in rows if squeezed(row) not in printed]
