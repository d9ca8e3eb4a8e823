"""A page as Chromium shows it."""

import os

from support import run

_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


def rendered(page):
    flags = [f"--disable-{name}" for name in _QUIET] + ["--no-sandbox"] * (os.geteuid() == 0)
    profile = f"--user-data-dir={page.parent}/profile"
    command = ["chromium", "--headless", "--no-first-run", *flags, profile, "--dump-dom"]
    return run(*command, page.as_uri()).stdout
