"""Self-contained HTML pages."""

import os
from html import escape
from pathlib import Path

from byway.errors import InvalidInput

_PERMISSIONS = "allow-scripts allow-forms allow-downloads allow-popups allow-popups-to-escape-sandbox"


class Page:
    """A page that shows in a notebook, and opens from disk with no server. `html` is its text."""

    def __init__(self, title: str, html: str, height: int = 640) -> None:
        self.title, self.html, self.height = title, html, height

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the page to a file, and returns its path."""
        path = Path(path).expanduser()
        try:
            path.write_text(self.html, encoding="utf-8")
        except OSError as error:
            raise InvalidInput(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
        return path

    def __repr__(self) -> str:
        return f'<{self.title}: show it in a notebook, or call .save("FILE.html")>'

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts away from the notebook's.
        return (
            f'<iframe title="{escape(self.title)}" sandbox="{_PERMISSIONS}" width="100%" '
            f'height="{self.height}" style="border: 0" srcdoc="{escape(self.html)}"></iframe>'
        )
