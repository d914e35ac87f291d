"""Mock Solr nodes on loopback: proxies of the real Solr that name themselves in CLUSTERSTATUS and fail to order.

mock.on("shard1.*/export", cut(0.5))
server = nginx.gateway("solrstream_collections *;", seed=mock.address)
"""

import contextlib
import http.server
import json
import re
import select
import socket
import struct
import threading
import time
import urllib.parse
from dataclasses import dataclass

CHUNK = 8192


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "what was waited for did not happen"
        time.sleep(0.005)
    return result


def _sized(tag, size):
    if size < 31:
        return bytes([tag | size])
    out, rest = [tag | 31], size - 31
    while rest > 127:
        out.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*out, rest])


def javabin(message):
    """Encodes JSON values with the tags that /export uses."""
    names = {}

    def name(text):
        if text in names:
            return _sized(0xE0, names[text])
        names[text] = len(names) + 1
        return b"\xe0" + encode(text)

    def encode(value, key=None):
        match value:
            case None:
                return b"\x00"
            case bool():
                return b"\x01" if value else b"\x02"
            case int():
                return struct.pack(">Bi", 6, value) if abs(value) < 2**31 else struct.pack(">Bq", 7, value)
            case str():
                return _sized(0x20, len(value.encode())) + value.encode()
            case list() if key == "docs":
                return b"\x0e" + b"".join(map(encode, value)) + b"\x0f"
            case list():
                return _sized(0x80, len(value)) + b"".join(map(encode, value))
        return b"\x11" + b"".join(name(key) + encode(item, key) for key, item in value.items()) + b"\x0f"

    return b"\x02" + encode(message)


class Exchange:
    """One request to a node, and the means to answer it."""

    def __init__(self, handler):
        self._handler = handler
        self.node = handler.server.node
        self.connection = handler
        self.is_reuse = handler.requests_served > 0
        self.method = handler.command
        self.path = handler.path
        self.headers = handler.headers
        self.body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.params = urllib.parse.parse_qs(self.body.decode(), keep_blank_values=True)
        self.bytes_sent = 0
        self.stalled = False
        self.abandoned = False  # the gateway closed the connection before the answer was whole

    def ask_solr(self, **overrides):
        return self.node.mock.solr.request(self.path, form=self.params | overrides)

    def true_answer(self):
        """The status and the body of a healthy node."""
        if self.params.get("action") != ["CLUSTERSTATUS"]:
            reply = self.ask_solr()
            return reply.status, reply.body
        reply = self.ask_solr(wt="json")
        message = reply.json()
        if "cluster" in message:
            self.node.mock.describe(message["cluster"])
        return reply.status, javabin(message)

    def send_raw(self, data):
        self._handler.wfile.write(data)

    def send_head(self, status, headers=()):
        lines = [f"HTTP/1.1 {status} Mock", "Transfer-Encoding: chunked", *headers, "", ""]
        self.send_raw("\r\n".join(lines).encode())

    def send_chunks(self, data, size=CHUNK):
        for start in range(0, len(data), size):
            piece = data[start : start + size]
            self.send_raw(b"%x\r\n%b\r\n" % (len(piece), piece))
            self.bytes_sent += len(piece)

    def send_last_chunk(self):
        self.send_raw(b"0\r\n\r\n")

    def send(self, status, body, headers=()):
        self.send_head(status, headers)
        self.send_chunks(body)
        self.send_last_chunk()

    def close(self):
        self._handler.close_connection = True

    def stall(self):
        """Returns when the test releases the mock; raises if the gateway gives up first."""
        self.stalled = True
        while not self.node.mock.released.is_set():
            if select.select([self._handler.connection], [], [], 0.005)[0]:
                raise ConnectionResetError


def healthy(exchange):
    exchange.send(*exchange.true_answer())


def hang_up(exchange):
    exchange.close()


def hang_up_if_reused(exchange):
    """What a request meets on a connection that the server has just given up for idle."""
    (hang_up if exchange.is_reuse else healthy)(exchange)


def answer(status, body=b"<html>no</html>", headers=()):
    return lambda exchange: exchange.send(status, body, headers)


def raw(data):
    def act(exchange):
        exchange.send_raw(data)
        exchange.close()

    return act


def cut(fraction, then=b""):
    """Sends part of the body, then these bytes, and closes the connection."""

    def act(exchange):
        status, body = exchange.true_answer()
        exchange.send_head(status)
        exchange.send_chunks(body[: int(len(body) * fraction)])
        raw(then)(exchange)

    return act


def stall(fraction=None):
    """Stalls after that part of the body, or before the head."""

    def act(exchange):
        status, body = exchange.true_answer()
        split = int(len(body) * (fraction or 0))
        if fraction is None:
            exchange.stall()
        exchange.send_head(status)
        exchange.send_chunks(body[:split])
        exchange.stall()
        exchange.send_chunks(body[split:])
        exchange.send_last_chunk()

    return act


def in_chunks_of(size):
    def act(exchange):
        status, body = exchange.true_answer()
        exchange.send_head(status)
        exchange.send_chunks(body, size)
        exchange.send_last_chunk()

    return act


def with_length(exchange):
    status, body = exchange.true_answer()
    exchange.send_raw(b"HTTP/1.1 %d Mock\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body))


def corrupt(exchange):
    """Puts a run of tags that javabin does not have in the middle of the body."""
    status, body = exchange.true_answer()
    middle = len(body) // 2
    exchange.send(status, body[:middle] + b"\x1f" * 200 + body[middle + 200 :])


def drop_document(exchange):
    """An export that is well-formed but short of its numFound. Its fields must be strings and integers."""
    message = json.loads(exchange.ask_solr(wt="json").body)
    message["response"]["docs"].pop()
    exchange.send(200, javabin(message))


def partial_results(exchange):
    status, body = exchange.true_answer()
    before, key, rest = body.partition(b"responseHeader")
    one_entry_more = bytes([rest[0] + 1])
    exchange.send(status, before + key + one_entry_more + javabin("partialResults")[1:] + b"\x01" + rest[1:])


def invented_export(rows):
    """An export of about 1 KB a row, with only `id`: more than any socket's buffers hold."""

    def act(exchange):
        shard = re.search(r"shard\d+", exchange.path)[0]
        docs = [{"id": f"{number:07} {shard} {'x' * 1000}"} for number in range(rows)]
        exchange.send(200, javabin({"responseHeader": {"status": 0}, "response": {"numFound": rows, "docs": docs}}))

    return act


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    requests_served = 0

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        exchange = Exchange(self)
        self.requests_served += 1
        try:
            exchange.node.mock.choose(exchange)(exchange)
        except ConnectionError:
            exchange.abandoned = True
            exchange.close()

    do_GET = do_PUT = do_HEAD = do_POST

    def log_message(self, *_):
        pass


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def process_request(self, request, client_address):
        self.node.connections += 1
        super().process_request(request, client_address)


class Node:
    def __init__(self, mock, refusing):
        self.mock = mock
        self.host = "127.0.0.1"  # what CLUSTERSTATUS calls it
        self.state = "active"  # of its replicas
        self.live = True
        self.connections = 0
        self._refusing = refusing
        self._server = _Server(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.node = self
        self._server.server_bind()
        self.port = self._server.server_address[1]
        if not refusing:
            self._server.server_activate()
            threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    @property
    def name(self):
        return f"{self.host}:{self.port}_solr"

    def stop(self):
        if not self._refusing:
            self._server.shutdown()
        self._server.server_close()


@dataclass
class _Rule:
    pattern: str
    action: object
    node: Node | None
    times: float


class MockSolr:
    """A cluster whose `holders` each have a replica of every shard. At first that is the seed alone."""

    def __init__(self, solr):
        self.solr = solr
        self.exchanges = []
        self.released = threading.Event()
        self.edit_cluster = lambda cluster: None
        self._rules = []
        self._lock = threading.Lock()
        self._nodes = []
        self.seed = self.node()
        self.holders = [self.seed]
        self.address = f"127.0.0.1:{self.seed.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.released.set()
        for node in self._nodes:
            node.stop()

    def node(self, refusing=False):
        self._nodes.append(Node(self, refusing))
        return self._nodes[-1]

    def on(self, pattern, action, node=None, times=float("inf")):
        """Answers with `action` where the path matches. The newest rule holds."""
        self._rules.insert(0, _Rule(pattern, action, node, times))

    def requests(self, pattern="", node=None):
        return [each for each in self.exchanges if re.search(pattern, each.path) and node in (None, each.node)]

    def choose(self, exchange):
        with self._lock:
            self.exchanges.append(exchange)
            for rule in self._rules:
                if rule.times and rule.node in (None, exchange.node) and re.search(rule.pattern, exchange.path):
                    rule.times -= 1
                    return rule.action
        return healthy

    def describe(self, cluster):
        cluster["live_nodes"] = [node.name for node in self._nodes if node.live]
        for collection in cluster["collections"].values():
            for shard in collection["shards"].values():
                real, *_ = shard["replicas"].values()
                shard["replicas"] = {
                    f"core_node{number}": real
                    | {"node_name": node.name, "base_url": f"http://{node.host}:{node.port}/solr", "state": node.state}
                    for number, node in enumerate(self.holders)
                }
        self.edit_cluster(cluster)


@contextlib.contextmanager
def name_server(known):
    """Yields the address of a DNS server for which the `known` name is 127.0.0.1, and no other exists."""
    wire_name = b"".join(bytes([len(label)]) + label.encode() for label in known.split(".")) + b"\0"
    record = b"\xc0\x0c" + struct.pack(">HHIH", 1, 1, 60, 4) + socket.inet_aton("127.0.0.1")

    def serve():
        while (received := server.recvfrom(512))[0]:
            query, client = received
            found = query[12:].startswith(wire_name)
            head = query[:2] + struct.pack(">5H", 0x8180 if found else 0x8183, 1, found, 0, 0)
            server.sendto(head + query[12:] + record * found, client)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"127.0.0.1:{server.getsockname()[1]}"
        finally:
            server.sendto(b"", server.getsockname())
            thread.join()
