"""Writes docs/reference.md from the commands, the settings, the Python names, the protos and the metrics."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args, get_type_hints, is_typeddict

import typer
from prometheus_client.metrics import MetricWrapperBase

from byway import Analysis, Client, analyze, errors
from byway.cli.main import app
from byway.client import Erasure, SendResult
from byway.engine import metrics
from byway.formats.pages import Page
from byway.geo import cities
from byway.questions.evaluation import Evaluation
from byway.questions.options import (
    AlternativeOptions,
    AnswerOptions,
    CellOptions,
    DistrictOptions,
    FlowOptions,
    SpotFilters,
    SpotOptions,
)
from byway.questions.spots import Alternatives, SpotList
from byway.questions.visits import Comparison, Crowding, DistrictList, FlowList
from byway.rpc.schema import DESCRIPTORS, role_of
from byway.settings import Settings
from byway.v1.common_pb2 import Role

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _commands(command: Any, path: str) -> Iterator[str]:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    usage = " ".join([path, *(each.metavar or each.name.upper() for each in arguments)])
    yield f"### `{usage}`\n\n{' '.join(command.help.split())}"
    if described := [each for each in command.params if each.help]:
        yield _table(["Parameter", "Meaning", "Default"], map(_parameter, described))
    for name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{path} {name}")


def _parameter(parameter: Any) -> list[str]:
    words = [*parameter.opts, *parameter.secondary_opts] if parameter.param_type_name == "option" else []
    value = parameter.metavar or "|".join(get_args(parameter.type_descriptor.validation_annotation))
    name = " ".join(filter(None, ["/".join(words), value])) or parameter.name.upper()
    return [f"`{name}`", parameter.help, _default(parameter.default)]


def _default(value: object) -> str:
    return f"`{value}`" if isinstance(value, str | int | float) and value is not False and value != "" else ""


def _python() -> Iterator[str]:
    yield "## Python\n\n[Python](python.md) and [API](api.md) show these in use."
    yield _function(analyze, "### `byway.analyze`")
    yield from _class(Analysis, "byway.Analysis", made_by_caller=False)
    yield from _class(Client, "byway.Client", made_by_caller=True)
    for result in (Page, Evaluation, Erasure):
        yield from _class(result, result.__name__, made_by_caller=False)
    yield "### Keywords and results"
    shapes = (
        *(
            SpotFilters,
            SpotOptions,
            AlternativeOptions,
            CellOptions,
            AnswerOptions,
            DistrictOptions,
            FlowOptions,
        ),
        *(SpotList, Alternatives, DistrictList, Comparison, FlowList, Crowding, SendResult),
    )
    yield _table(["Name", "Fields", "Meaning"], map(_shape, shapes))
    yield f"### `byway.errors`\n\n{errors.__doc__}"
    kinds = [kind for kind in vars(errors).values() if inspect.isclass(kind)]
    yield _table(
        ["Exception", "Status", "Meaning"],
        ([f"`{kind.__name__}`", f"`{kind.status}`", _line(kind)] for kind in kinds),
    )
    yield from _class(cities.City, "byway.geo.cities.City", made_by_caller=False)
    for name in cities.__all__:
        if inspect.isfunction(function := getattr(cities, name)):
            yield _function(function, f"### `byway.geo.cities.{name}`")


def _class(kind: type, name: str, made_by_caller: bool) -> Iterator[str]:
    yield f"### `{name}`\n\n{inspect.getdoc(kind)}"
    if made_by_caller:
        yield _function(kind.__init__, "", kind.__name__)
    # A subclass of a documented class lists only its own.
    for owner in (each for each in kind.__mro__ if each is kind or each is not Page):
        for attribute, method in vars(owner).items():
            if inspect.isfunction(method) and not attribute.startswith("_"):
                yield _function(method, f"#### `{kind.__name__}.{attribute}`")


def _function(function: Any, heading: str, name: str = "") -> str:
    """The signature is the source's own, which keeps its types' names and is the same in every Python."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    parameters = ast.unparse(definition.args).removeprefix("self").removeprefix(", ").replace("=", " = ")
    returned = "" if name else f" -> {ast.unparse(definition.returns).strip(chr(39))}"
    signature = f"{name or function.__name__}({parameters}){returned}"
    # Lines break only between parameters.
    lines = textwrap.wrap(
        re.sub(r"(?<!,) ", "\0", signature), 110, subsequent_indent="    ", break_on_hyphens=False
    )
    code = "\n".join(lines).replace("\0", " ")
    return "\n\n".join(filter(None, [heading, f"```text\n{code}\n```", inspect.getdoc(function)]))


def _shape(kind: type) -> list[str]:
    role = "keywords" if is_typeddict(kind) else "named tuple"
    return [
        f"`{kind.__name__}` ({role})",
        ", ".join(f"`{name}`" for name in get_type_hints(kind)),
        _line(kind),
    ]


def _line(kind: type) -> str:
    return " ".join(inspect.getdoc(kind).split())


def _calls() -> Iterator[list[str]]:
    for service in DESCRIPTORS.values():
        lines = (ROOT / "proto" / service.file.name).read_text().splitlines()
        for method in service.methods:
            end = start = next(n for n, line in enumerate(lines) if line.startswith(f"  rpc {method.name}("))
            while lines[start - 1].startswith("  //"):
                start -= 1
            role = Role.Name(role_of(method)).removeprefix("ROLE_").lower()
            streams = " (stream)" if method.server_streaming else ""
            purpose = " ".join(line.removeprefix("  // ") for line in lines[start:end])
            yield [f"`{service.name}/{method.name}`{streams}", role, purpose]


def _metrics() -> Iterator[list[str]]:
    for metric in vars(metrics).values():
        if isinstance(metric, MetricWrapperBase):
            [family] = metric.describe()
            name = family.name + ("_total" if family.type == "counter" else "")
            yield [f"`{name}`", family.type, ", ".join(metric._labelnames), family.documentation]


def reference() -> str:
    settings = (
        [f"`BYWAY_{name.upper()}`", " ".join(str(field.description).split()), _default(field.default)]
        for name, field in Settings.model_fields.items()
    )
    sections = [
        "# Reference\n\n`make generate` writes this page from the code.",
        "## Commands\n\nResults go to stdout, and progress and notices to stderr. "
        "A failure exits with 1, and a "
        "misused option with 2.",
        *_commands(typer.main.get_command(app), "byway"),
        "## Settings",
        _table(["Variable", "Meaning", "Default"], settings),
        *_python(),
        "## Calls\n\nThe files in [proto/byway/v1](../proto/byway/v1) describe every field.",
        _table(["Call", "Least role", "Purpose"], _calls()),
        "## Metrics",
        _table(["Name", "Type", "Labels", "Meaning"], _metrics()),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
