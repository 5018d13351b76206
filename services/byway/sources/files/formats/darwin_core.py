"""A Darwin Core archive, as GBIF gives one: its `meta.xml` names the core table among several."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from xml.etree import ElementTree

from byway.errors import InvalidInput
from byway.sources.files.formats.delimited import delimited_table, described_table
from byway.sources.files.formats.opening import File, reading
from byway.sources.files.table import MAX_ROW_CHARS, Options, Table

DESCRIPTOR = "meta.xml"
_NAMESPACE = b"rs.tdwg.org/dwc/text"


def core_tables(descriptor: File, files: Sequence[File], options: Options) -> list[Table]:
    """The tables among `files` that a `meta.xml` names as the core, or none if it is not Darwin Core's."""
    with reading(descriptor.name):
        text = descriptor.head(MAX_ROW_CHARS)
    if _NAMESPACE not in text:
        return []
    folder, by_name = (
        PurePosixPath(descriptor.name).parent,
        {PurePosixPath(file.name): file for file in files},
    )
    try:
        core = ElementTree.fromstring(text).findall("{*}core")[0]
        names = ((each.text or "").strip() for each in core.iterfind("{*}files/{*}location"))
        return [_core_table(by_name[folder / name], core, options) for name in names]
    except (ElementTree.ParseError, LookupError, ValueError, TypeError) as error:
        raise InvalidInput(
            f"{descriptor.name} does not describe a core table that is in its archive. Download the archive "
            "again, or import its occurrence table alone."
        ) from error


def _core_table(file: File, core: ElementTree.Element, options: Options) -> Table:
    fields = (each for each in core.iterfind("{*}field") if "index" in each.attrib)
    terms = {int(each.attrib["index"]): re.split("[/#]", each.attrib["term"])[-1] for each in fields}
    with reading(file.name):
        # A header, where there is one, has the same terms.
        if not terms or core.get("ignoreHeaderLines", "0") != "0":
            return delimited_table("photos", file, options)
        ids = {int(each.attrib["index"]): "id" for each in core.iterfind("{*}id")}
        separator = core.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
        return described_table(file, options, separator, ids | terms)
