"""The one HTML page. The server's links to its files, and a replay carries all that it needs."""

import json
from pathlib import Path
from string import Template
from typing import Any

STATIC = Path(__file__).with_name("static")

_STYLES = ("page.css", "table.css", "turn.css", "forms.css", "phone.css")
_REVIEW_SCRIPTS = ("dom", "map", "table", "log", "mistakes", "chart", "controls", "review")
_SERVER_SCRIPTS = (
    "requests",
    "seats",
    "home",
    "turn",
    "play",
    "study",
    "fields",
    "position_form",
    "editor",
    "start",
)
_NO_REQUESTS = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"


def served_page() -> str:
    """Return the page of `pg-env play --browser`."""
    links = ['<link rel="icon" href="/icon.svg">']
    links += [f'<link rel="stylesheet" href="/{name}">' for name in _STYLES]
    scripts = [f'<script src="/{name}.js"></script>' for name in (*_REVIEW_SCRIPTS, *_SERVER_SCRIPTS)]
    return _page(links, _source("home.html"), scripts)


def page_with(record: dict[str, Any]) -> str:
    """Return a page that reviews this game, and makes no request."""
    styles = "".join(map(_source, _STYLES))
    code = "\n".join(_source(f"{name}.js") for name in _REVIEW_SCRIPTS)
    # With no "<" in it, nothing from a file can end the script element that holds it.
    data = json.dumps(record, separators=(",", ":")).replace("<", "\\u003c")
    head = [
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_REQUESTS}">',
        f"<style>\n{styles}</style>",
    ]
    scripts = [
        f'<script id="record" type="application/json">{data}</script>',
        f'<script>\n{code}\nnew Review(JSON.parse(byId("record").textContent)).start();\n</script>',
    ]
    return _page(head, "", scripts)


def _page(head: list[str], home: str, scripts: list[str]) -> str:
    return Template(_source("page.html")).substitute(
        head="\n".join(head), home=home, scripts="\n".join(scripts)
    )


def _source(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
