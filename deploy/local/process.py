"""Child processes that cannot outlive their parent, and loopback ports for them."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

LOOPBACK = "127.0.0.1"


class Ports:
    """Loopback ports kept for their owner until `release`, even while nothing listens on them."""

    def __init__(self) -> None:
        self._claims: list[socket.socket] = []

    def take(self) -> int:
        # Below the range of outgoing connections, which could otherwise take a stopped server's port.
        while True:
            port = random.SystemRandom().randrange(15000, 32000)
            if self.claim(port):
                return port

    def claim(self, port: int) -> bool:
        """Reserve this very port, if it is free."""
        # Holding the UDP port of the same number tells other processes' `Ports` that it is taken.
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            claim.close()
            return False
        self._claims.append(claim)
        return True

    def release(self) -> None:
        while self._claims:
            self._claims.pop().close()


class Process:
    """A restartable child whose output is appended to `log`. As a context manager, it runs until exit."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        ready: Callable[[], bool],
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.command = command
        self.log = log
        self.env = env
        self._ready = ready
        self._child: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        assert self._child, "not started"
        return self._child.pid

    @property
    def returncode(self) -> int | None:
        return self._child.poll() if self._child else None

    def launch(self) -> None:
        """Start without waiting. Does nothing to a running process."""
        if self.running:
            return
        self._dismiss_guard()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            # Its own process group, so that Ctrl-C reaches only the parent, which stops things in order.
            self._child = subprocess.Popen(
                self.command,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        # The guard's input closes when this process dies, however it dies.
        self._guard = subprocess.Popen(
            ["sh", "-c", f"read _; kill -9 {self.pid}"], stdin=subprocess.PIPE, process_group=0
        )

    def wait_ready(self, timeout_s: float = 180) -> None:
        deadline = time.monotonic() + timeout_s
        while not (self.running and self._ready()):
            if not self.running or time.monotonic() > deadline:
                state = "is not ready" if self.running else f"exited with {self.returncode}"
                tail = self.log.read_text(errors="replace")[-3000:]
                raise RuntimeError(f"{self.log.stem} {state}. {self.log} ends:\n{tail}")
            time.sleep(0.1)

    def start(self) -> None:
        self.launch()
        self.wait_ready()

    def send(self, number: signal.Signals) -> None:
        if self.running:
            os.kill(self.pid, number)

    def stop(self, grace_s: float = 30) -> None:
        """SIGTERM, then SIGKILL once the grace is over."""
        self.send(signal.SIGTERM)
        self.send(signal.SIGCONT)
        deadline = time.monotonic() + grace_s
        while self.running and time.monotonic() < deadline:
            time.sleep(0.02)
        self.kill()

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self._dismiss_guard()
        if self._child:
            self._child.wait()

    def close(self) -> None:
        """End it for good."""
        self.kill()

    def _dismiss_guard(self) -> None:
        if self._guard:
            self._guard.kill()
            self._guard.communicate()
            self._guard = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
