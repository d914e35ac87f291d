"""The floor of a query: the time that its shard requests take alone, with their answers thrown away.

The requests are those that explain=analyze lists. Each is sent as soon as those have ended that had ended before
the gateway sent it, and is read as far as the gateway read it.
"""

import json
import re
import selectors
import socket
import time
import urllib.parse
import urllib.request
from dataclasses import dataclass
from typing import Any

from bench import NUMBERS
from parity import ask

Workload = dict[str, Any]
MARK = "987654321987"  # stands for @N@ in the recorded requests
LAST_CHUNK = b"\r\n0\r\n\r\n"


@dataclass
class Request:
    path: str
    form: str
    after: set[int]
    most_bytes: float


@dataclass
class Reading:
    number: int
    most_bytes: float
    received: int = 0
    tail: bytes = b""
    length: int | None = None

    def is_whole_with(self, data: memoryview) -> bool:
        if not self.received:
            head = bytes(data[:2048]).partition(b"\r\n\r\n")[0]
            if not head.startswith(b"HTTP/1.1 200"):
                raise OSError(f"a replayed request failed: {bytes(data[:300])!r}")
            if declared := re.search(rb"(?i)content-length: (\d+)", head):
                self.length = len(head) + 4 + int(declared[1])
        self.received += len(data)
        self.tail = (self.tail + bytes(data[-len(LAST_CHUNK) :]))[-len(LAST_CHUNK) :]
        return self.tail == LAST_CHUNK if self.length is None else self.received == self.length


def is_remembered(request: dict[str, Any]) -> bool:
    """Whether it asks for a schema or a profile, which only a worker's first query does."""
    return bool(request["handler"] == "admin/luke" or "present" in request["params"])


class Floor:
    """Needs a Solr of one node."""

    def __init__(self, gateway: str, solr: str, workload: Workload) -> None:
        self._url = urllib.parse.urlsplit(solr)
        self._idle: list[socket.socket] = []
        with urllib.request.urlopen(f"{solr}/admin/collections?action=CLUSTERSTATUS") as reply:
            self._collections = json.load(reply)["cluster"]["collections"]
        field = "expr" if "expr" in workload else "stmt"
        analyzed = workload | {"params": workload.get("params", {}) | {"explain": "analyze"}}
        steps = ask(gateway, analyzed, **{field: workload[field].replace("@N@", MARK)})
        sent = [step for step in steps if step["operator"] == "request" and not is_remembered(step)]
        self.requests = [self._request(step, sent) for step in sent]

    def _request(self, step: dict[str, Any], sent: list[dict[str, Any]]) -> Request:
        replicas = self._collections[step["collection"]]["shards"][step["shard"]]["replicas"]
        return Request(
            f"{self._url.path}/{next(iter(replicas.values()))['core']}/{step['handler']}",
            urllib.parse.urlencode(step["params"], doseq=True),
            {number for number, other in enumerate(sent) if other["sent_ms"] + other["ms"] < step["sent_ms"]},
            float("inf") if step["read_whole"] else step["bytes"],
        )

    def _connect(self) -> socket.socket:
        return socket.create_connection((self._url.hostname, self._url.port or 80))

    def _send(self, request: Request, fresh: str) -> socket.socket:
        connection = self._idle.pop() if self._idle else self._connect()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        form = request.form.replace(MARK, fresh)
        connection.sendall(
            f"POST {request.path} HTTP/1.1\r\nHost: {self._url.netloc}\r\nContent-Length: {len(form)}\r\n"
            f"Content-Type: application/x-www-form-urlencoded\r\n\r\n{form}".encode()
        )
        return connection

    def _replay(self, buffer: memoryview) -> None:
        fresh, unsent, ended = str(next(NUMBERS)), dict(enumerate(self.requests)), set[int]()
        with selectors.DefaultSelector() as waiting:
            while len(ended) < len(self.requests):
                for number in [number for number, request in unsent.items() if request.after <= ended]:
                    request = unsent.pop(number)
                    waiting.register(
                        self._send(request, fresh), selectors.EVENT_READ, Reading(number, request.most_bytes)
                    )
                for key, _ in waiting.select():
                    connection, reading = key.fileobj, key.data
                    assert isinstance(connection, socket.socket)
                    if not (size := connection.recv_into(buffer)):
                        raise OSError("Solr broke off a replayed request")
                    is_whole = reading.is_whole_with(buffer[:size])
                    if is_whole or reading.received >= reading.most_bytes:
                        waiting.unregister(connection)
                        ended.add(reading.number)
                        self._idle.append(connection) if is_whole else connection.close()

    def seconds(self, repeat: int = 1) -> float:
        buffer = memoryview(bytearray(1 << 20))
        start = time.perf_counter()
        for _ in range(repeat):
            self._replay(buffer)
        elapsed = time.perf_counter() - start
        while self._idle:
            self._idle.pop().close()
        return elapsed
