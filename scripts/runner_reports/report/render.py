"""Assembles the sections, their data, the scripts and Plotly into one HTML page."""

import base64
import gzip
import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

from ..reading import words
from .section import Section

PAGE = Path(__file__).with_name("page")
STYLES = ("report.css", "section.css")
SCRIPTS = ("text.js", "drawing.js", "plots.js", "point.js", "table.js", "history.js", "main.js")


def packed(data: object) -> str:
    """Data as gzipped JSON in base64, which is small enough to mail and can't close the element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def asset(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")


def render(sections: list[Section]) -> str:
    templates = Environment(
        loader=FileSystemLoader(PAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(
        counted=words.counted, duration=words.duration, listed=words.listed, minute=words.minute, packed=packed
    )
    return templates.get_template("report.html").render(
        sections=sections,
        style=Markup("\n".join(map(asset, STYLES))),
        plotly=Markup(get_plotlyjs()),
        script=Markup("\n".join(map(asset, SCRIPTS))),
    )
