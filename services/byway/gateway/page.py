"""The map's page: its files, its content security policy, and its served and self-contained forms."""

import base64
import hashlib
import json
import posixpath
import re
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from urllib.parse import urljoin, urlsplit

from byway.formats.messages import Json
from byway.settings import Settings

_STATIC = Path(__file__).with_name("static")
MAPLIBRE = Path(str(distribution("maplibre").locate_file("maplibre/srcjs")))
_STYLES = ("base", "results", "panel", "map", "layout")
# The verdicts of the places whose panel offers alternatives.
CROWDED = ("famous sight", "tourist stop", "mixed crowd")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([\w./]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def content_policy(settings: Settings, scripts: str, styles: str) -> str:
    """Thumbnails may come from any HTTPS host, and the base map only from its style's own."""
    basemap = "{0.scheme}://{0.netloc}".format(urlsplit(settings.basemap)) if _basemaps(settings) else ""
    return (
        f"default-src 'none'; script-src {scripts}; style-src {styles}; worker-src blob:; "
        f"img-src data: blob: https:; connect-src 'self' {basemap}; base-uri 'none'; form-action 'none'"
    )


def served_files(settings: Settings, simulated: bool) -> dict[str, tuple[str, str]]:
    """The text and media type at each path. Files are joined, since each request costs a phone a wait."""
    page = _fill(
        head='<link rel="stylesheet" href="maplibre/maplibre-gl.css"><link rel="stylesheet" href="page.css">',
        scripts='<script src="maplibre/maplibre-gl.js"></script>'
        '<script type="module" src="page.js"></script>',
        site={"basemaps": _basemaps(settings), "simulated": simulated},
    )
    return {
        "/": (page, "text/html"),
        "/page.css": (_style(), "text/css"),
        "/page.js": (_bundle("main.js"), "text/javascript"),
    }


def standalone_page(settings: Settings, saved: Json) -> str:
    """One file with the library, the page and the `saved` answers. Only those two scripts may run in it."""
    style = _read(MAPLIBRE / "maplibre-gl.css") + _style()
    library, program = _read(MAPLIBRE / "maplibre-gl.js"), _bundle("main.js")
    policy = content_policy(settings, f"{_digest(library)} {_digest(program)}", _digest(style))
    return _fill(
        head=f'<meta http-equiv="Content-Security-Policy" content="{policy}"><style>{style}</style>',
        scripts=f'<script>{library}</script><script type="module">{program}</script>',
        site={"basemaps": _basemaps(settings), "saved": saved},
    )


def _fill(head: str, scripts: str, site: Json) -> str:
    # With no "<" in it, people's text cannot close the element or open a comment.
    data = json.dumps(site | {"crowded": CROWDED}, ensure_ascii=False, separators=(",", ":")).replace(
        "<", r"\u003c"
    )
    return Template(_read(_STATIC / "index.html")).substitute(head=head, scripts=scripts, site=data)


def _style() -> str:
    return "".join(_read(_STATIC / "styles" / f"{name}.css") for name in _STYLES)


def _bundle(entry: str) -> str:
    """The modules as one script. They import by name, with no renaming and no cycle."""
    scoped: dict[str, str] = {}

    def add(name: str) -> None:
        def take(found: re.Match[str]) -> str:
            needed = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            if needed not in scoped:
                add(needed)
            return f'const {found[1]} = modules["{needed}"];'

        source = _read(_STATIC / name)
        exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(take, source))
        scoped[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(scoped.values())


def _basemaps(settings: Settings) -> Json | None:
    """A style's address for each theme. Only the default has a dark form."""
    light = settings.basemap
    usual = light == Settings.model_fields["basemap"].default
    return None if light == "off" else {"light": light, "dark": urljoin(light, "dark") if usual else light}


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
