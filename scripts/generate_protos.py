"""Generates `byway.v1` from the protos: `python scripts/generate_protos.py [OUTPUT_FOLDER]`."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def generate(output: Path) -> None:
    protos = sorted((ROOT / "proto").rglob("*.proto"))
    services = [path for path in protos if "\nservice " in path.read_text(encoding="utf-8")]
    _compile(protos, "python", "mypy", output)
    _compile(services, "grpc_python", "mypy_grpc", output)


def _compile(protos: list[Path], code: str, types: str, output: Path) -> None:
    """`code` and `types` name the generators of the modules and of their type stubs."""
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT / 'proto'}"),
            f"--plugin=protoc-gen-{types}={Path(sys.executable).with_name(f'protoc-gen-{types}')}",
            f"--{code}_out={output}",
            f"--{types}_out=quiet:{output}",
            *map(str, protos),
        ],
        check=True,
    )


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "services")
