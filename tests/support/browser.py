"""Chromium, and the sandbox's page as a person uses it."""

import os
import shutil
from pathlib import Path

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    found = [
        os.environ.get("CHROMIUM"),
        *map(shutil.which, names),
        playwright.chromium.executable_path,
    ]
    return next((path for path in found if path and Path(path).exists()), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=_QUIET)


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def thread_of(page, text):
    return page.locator("#channel > article.person", has_text=text).locator("> .thread")
