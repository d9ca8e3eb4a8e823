"""A page as Chromium shows it."""

import html
import json
import os
import re

from support import run

_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
_MEASURE = """
function measure(page) {
  page.querySelectorAll("details").forEach(each => each.open = true);
  const all = [...page.body.querySelectorAll("*")];
  // A wide table may scroll sideways in a box of its own, which must itself fit.
  const fixed = all.filter(each => !each.parentElement.closest(".scrolls"));
  const hasText = each => [...each.childNodes].some(n => n.nodeType == 3 && n.data.trim());
  const scale = each => each.getScreenCTM ? each.getScreenCTM().a : 1;
  const size = each => parseFloat(page.defaultView.getComputedStyle(each).fontSize) * scale(each);
  const lettered = all.filter(each => hasText(each) && each.getClientRects().length);
  document.body.innerText = JSON.stringify({
    smallest_lettering: Math.min(...lettered.map(size)),
    right_edge: Math.max(...fixed.map(each => each.getBoundingClientRect().right)),
    overflowing_cells: [...page.querySelectorAll("td")].filter(
      each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText),
    pictures_of_text: page.images.length,
  });
}
"""


def rendered(page, *more):
    flags = [f"--disable-{name}" for name in _QUIET] + ["--no-sandbox"] * (os.geteuid() == 0)
    profile = f"--user-data-dir={page.parent}/profile"
    command = ["chromium", "--headless", "--no-first-run", *flags, profile, "--dump-dom"]
    return run(*command, "--hide-scrollbars", *more, page.as_uri()).stdout


def require_fit_for_a_phone(page, width=390):
    """In a frame, as Chromium's window cannot be so narrow."""
    frame = page.with_name("phone.html")
    frame.write_text(
        f"<script>{_MEASURE}</script><iframe style='width: {width}px; height: 99999px'"
        f' onload="measure(this.contentDocument)" srcdoc="{html.escape(page.read_text())}">'
        "</iframe>"
    )
    found = json.loads(re.search(r"<body>(\{.*?\})", rendered(frame))[1])
    assert found["smallest_lettering"] >= 11 and found["right_edge"] <= width, found
    assert not found["pictures_of_text"] and not found["overflowing_cells"], found
