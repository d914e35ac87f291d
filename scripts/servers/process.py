"""Background processes that a later run can find and stop, and the ports that they listen on."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Not the seeded generator, so that two test runs on one machine choose different ports.
_port_chooser = random.SystemRandom()
_ports_given: set[int] = set()


class SetupError(Exception):
    """Something that the user can put right; the message says what."""


@contextlib.contextmanager
def command_line() -> Iterator[None]:
    """Turns SIGTERM into an exception, so that servers are stopped, and a SetupError into a message."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except SetupError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")


def announce(step: str) -> None:
    print(f"==> {step}", file=sys.stderr, flush=True)


def run(*command: str | Path) -> None:
    if status := subprocess.call(command):
        raise SetupError(f"`{' '.join(map(str, command))}` failed with status {status}")


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def require_free(ports: Sequence[int], advice: str) -> None:
    for port in ports:
        if not is_free(port):
            raise SetupError(f"another program listens on port {port}: stop it, or {advice}")


def free_port(*offsets: int) -> int:
    """A port that is free, as are those at the given offsets from it.

    It lies below the kernel's range for outgoing connections, which could take it before it is bound.
    """
    while True:
        port = _port_chooser.randrange(20000, 31000)
        wanted = {port, *(port + offset for offset in offsets)}
        if _ports_given.isdisjoint(wanted) and all(map(is_free, wanted)):
            _ports_given.update(wanted)
            return port


def _start_time(pid: int) -> str | None:
    """Tells a live process from a later one that has the same id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


class Process:
    """A server that keeps its files in one folder, and may outlive the script that started it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.console = folder / "console.log"
        self._record = folder / "process"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        """None unless it runs."""
        if not self._record.exists():
            return None
        pid, started = self._record.read_text().split()
        return int(pid) if _start_time(int(pid)) == started else None

    def spawn(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.console.open("wb") as console:
            self._child = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )
        self._record.write_text(f"{self._child.pid} {_start_time(self._child.pid)}\n")

    def wait_until(self, ready: Callable[[], object], seconds: float, interval: float) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if self.pid is None or time.monotonic() > deadline:
                fault = f"was not ready after {seconds} s" if self.pid else "did not start"
                self.kill()
                tail = self.console.read_text(errors="replace")[-2000:]
                raise SetupError(f"{type(self).__name__} {fault}; {self.console} ends:\n{tail}")
            time.sleep(interval)

    def send(self, number: signal.Signals) -> None:
        if pid := self.pid:
            os.kill(pid, number)

    def stop(self, patience: float = 60) -> bool:
        """Asks it to end, and kills it if it does not. Returns whether asking was enough."""
        self.send(signal.SIGTERM)
        ended = self.await_exit(patience)
        self.kill()
        return ended

    def kill(self) -> None:
        if pid := self.pid:
            os.killpg(pid, signal.SIGKILL)
            self.await_exit(10)
        if self._child:
            self._child.wait()
        self._record.unlink(missing_ok=True)

    def await_exit(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.pid and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.pid is None
