"""Writes docs/reference.md from the commands, the settings, the protos and the metrics."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import typer
from prometheus_client.metrics import MetricWrapperBase

from byway.cli.main import app
from byway.engine import metrics
from byway.rpc.schema import DESCRIPTORS, role_of, shape_of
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


def _calls() -> Iterator[list[str]]:
    for service in DESCRIPTORS.values():
        lines = (ROOT / "proto" / service.file.name).read_text().splitlines()
        for method in service.methods:
            end = start = next(n for n, line in enumerate(lines) if line.startswith(f"  rpc {method.name}("))
            while lines[start - 1].startswith("  //"):
                start -= 1
            role = Role.Name(role_of(method)).removeprefix("ROLE_").lower()
            streams = "" if shape_of(method) == "unary_unary" else " (stream)"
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
        "## Calls\n\nThe files in [proto/byway/v1](../proto/byway/v1) describe every field.",
        _table(["Call", "Least role", "Purpose"], _calls()),
        "## Metrics",
        _table(["Name", "Type", "Labels", "Meaning"], _metrics()),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
