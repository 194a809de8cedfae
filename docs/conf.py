"""Sphinx builds the site from the repository's root, so that the pages' links work there too."""

import inspect
import re
import sys
from pathlib import Path
from textwrap import indent

from sphinx.ext.napoleon import Config, GoogleDocstring

from pg_env import __version__

sys.path.append(str(Path(__file__).parent))

import public_api

project, release, project_copyright = "pg_env", __version__, "The pg_env contributors"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "NOTICE.md", "docs/**.md", "agents/*.md"]
html_theme, html_title = "furo", f"pg_env {release}"
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
default_role = "literal"


def entry(directive, name, value):
    """Autodoc would name each class by its private module, and `pg_env.env` as a mere alias."""
    if directive != "property":
        given = [p for p in inspect.signature(value).parameters.values() if p.name not in ("self", "cls")]
        name += str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in given]))
    text = str(GoogleDocstring(inspect.getdoc(value) or "", Config(napoleon_use_ivar=True)))
    for member, function in public_api.members(value).items() if inspect.isclass(value) else ():
        text += "\n\n" + entry(
            "property" if public_api.is_property(value, member) else "method", member, function
        )
    return f".. py:{directive}:: {name}\n\n{indent(text, '   ')}\n"


def section(title, values):
    entries = [entry("class" if inspect.isclass(v) else "function", name, v) for name, v in values.items()]
    return "\n".join([f"\n## {title}\n", "```{eval-rst}", *entries, "```\n"])


def complete_page(app, page, source):
    if page == "docs/reference":
        source[0] += section("Exported names", public_api.exported())
        source[0] += section("Objects that they return", public_api.returned())
    if page == root_doc:
        # The sidebar lists the README's table of pages, so a page that is missing there fails the build.
        pages = re.findall(r"\]\(([^)#]+)\.md\)", source[0].partition("\n## Docs\n")[2])
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", "", *dict.fromkeys(pages), "```", ""])


def add_index(app, error):
    if error is None:
        (app.outdir / "index.html").write_bytes((app.outdir / "README.html").read_bytes())


def setup(app):
    app.connect("source-read", complete_page)
    app.connect("build-finished", add_index)
