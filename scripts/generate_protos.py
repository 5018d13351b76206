"""Generates `byway.v1` from the protos: `python scripts/generate_protos.py [OUTPUT_FOLDER]`."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def generate(output: Path) -> None:
    plugins = Path(sys.executable).parent
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT / 'proto'}"),
            f"--plugin=protoc-gen-mypy={plugins / 'protoc-gen-mypy'}",
            f"--python_out={output}",
            f"--mypy_out=quiet:{output}",
            *sorted(map(str, (ROOT / "proto").rglob("*.proto"))),
        ],
        check=True,
    )


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "services")
