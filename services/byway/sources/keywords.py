"""The importer's options and advice, as a Python caller gives and needs them."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from byway.errors import InvalidInput, NotFound
from byway.sources.files.preparing import read_options
from byway.sources.files.table import Options

# A field's column, or None to leave the field unread.
Columns = Mapping[str, str | None]

_COLUMN = r"""--column (?:'(?:[^']|'"'"')*'|\w+=(?:[^\s,;]*[^\s,;.])?)"""
_ADVICE = {
    r"--(date)-(order) (\w+)": r'\1_\2="\3"',
    r"--(encoding|area) ([\w-]+)": r'\1="\2"',
    r"--(friends|labels|places)\b": r"\1=",
    r"`byway cities add NAME --center=LAT,LON --radius-km R`": "city=byway.geo.cities.circle(…)",
    r"run `byway cities add NAME`": 'add city="NAME"',
    r"import it with --source NAME and without those photos": "give a dict of a source's name to each",
    r"add --source default": 'give them as {"default": [...]}',
    r"--column\b": "columns=",
    r"--source ([\w.-]*\w)": r'source="\1"',
    r"--(all|different)-(sources|people)": r"\1_\2=True",
    r"--source\b": "source=",
}


def from_keywords(columns: Columns | None, date_order: str | None, encoding: str | None = None) -> Options:
    if not isinstance(columns or {}, Mapping):
        raise InvalidInput('`columns` maps a field to its column, as in columns={"user_id": "owner"}.')
    choices = [f"{field}={'' if name is None else name}" for field, name in (columns or {}).items()]
    with speaking_python():
        return read_options(choices, date_order, encoding)


def in_python(advice: str) -> str:
    """The text, with each option of the command line spelt as its keyword."""
    advice = re.sub(f"{_COLUMN}(?: {_COLUMN})*", _columns_keyword, advice)
    for option, keyword in _ADVICE.items():
        advice = re.sub(option, keyword, advice)
    return advice


@contextmanager
def speaking_python() -> Iterator[None]:
    try:
        yield
    except (InvalidInput, NotFound) as error:
        error.args = (in_python(str(error)),)
        raise


def _columns_keyword(options: re.Match[str]) -> str:
    choices = (
        shlex.split(each)[1] if "'" in each[:10] else each[9:] for each in re.findall(_COLUMN, options[0])
    )
    pairs = (choice.partition("=") for choice in choices)
    return f"columns={json.dumps({field: name for field, _, name in pairs}, ensure_ascii=False)}"
