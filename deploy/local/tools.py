"""Pinned programs from conda-forge, and Kafka from Maven Central, installed per user on first need.

`python -m deploy.local.tools` installs them all ahead of that.
"""

import asyncio
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_JAVA = ("openjdk ==25.0.2", "maven ==3.9.16")
_PACKAGES = {
    "buf": ("buf ==1.66.0",),
    "docker-compose": ("docker-compose ==5.5.1",),
    "etcd": ("etcd ==3.4.16",),
    "grpcurl": ("grpcurl ==1.9.3",),
    "java": _JAVA,
    "kube-apiserver": ("kubernetes-server ==1.34.3",),
    "kubectl": ("kubernetes-client ==1.34.3",),
    "mongod": ("mongodb ==7.0.34",),
    "mongodump": ("mongo-tools ==100.13.0",),
    "mongorestore": ("mongo-tools ==100.13.0",),
    "mvn": _JAVA,
    "nginx": ("nginx ==1.31.1",),
    "node": ("nodejs ==26.10.0",),
    "npm": ("nodejs ==26.10.0",),
    "openssl": ("openssl ==4.0.1",),
    "prometheus": ("prometheus ==2.34.0",),
}
_KAFKA_POM = Path(__file__).with_name("kafka-pom.xml")


def tool(name: str) -> Path:
    """The program's path. Safe to call from several processes at once."""
    specs = _PACKAGES[name]
    folder = _cached(name=specs[0].split()[0], recipe=" ".join(specs), fill=lambda to: _install(specs, to))
    return folder / "bin" / name


def kafka_classpath() -> str:
    """A Java class path that holds the Apache Kafka broker and its tools."""
    return str(_cached("kafka", _KAFKA_POM.read_text(), _fetch_kafka) / "libs" / "*")


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Run a command to its end, with `env` added, and return stdout. A failure carries all the output."""
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def _cached(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    # Conda packages record their own folder, so they are filled in place and marked when whole.
    root = user_cache_path("byway-tools", ensure_exists=True)
    folder = root / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    marker = folder / ".complete"
    with FileLock(f"{folder}.lock"):
        if not marker.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            marker.touch()
    return folder


def _install(specs: tuple[str, ...], folder: Path) -> None:
    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, folder, show_progress=False)

    # On a thread of its own, because the caller's may already be running an event loop.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, solve_and_install()).result()


def _fetch_kafka(folder: Path) -> None:
    options = []
    if bundle := os.environ.get("SSL_CERT_FILE"):
        # Java reads only its own trust stores, so a private CA has to be converted for it.
        store = folder / "trust.p12"
        run(
            tool("openssl"), "pkcs12", "-export", "-nokeys", "-jdktrust", "anyExtendedKeyUsage",
            "-in", bundle, "-out", store, "-passout", "pass:changeit",
        )  # fmt: skip
        options = [f"-Djavax.net.ssl.trustStore={store}", "-Djavax.net.ssl.trustStorePassword=changeit"]
    run(
        tool("mvn"), "--batch-mode", "--quiet", "--file", _KAFKA_POM, *options,
        "dependency:copy-dependencies", f"-DoutputDirectory={folder / 'libs'}", "-DincludeScope=runtime",
        env={"JAVA_HOME": str(tool("java").resolve().parents[1])},
    )  # fmt: skip


if __name__ == "__main__":
    kafka_classpath()
    for program in _PACKAGES:
        tool(program)
