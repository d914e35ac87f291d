"""A small client for /stream and /sql, which works the same against the gateway and against Solr."""

import contextlib
import http.client
import json
import socket
import urllib.parse
from dataclasses import dataclass


class QueryError(Exception):
    """The stream ended with an EXCEPTION tuple, whose text this carries."""


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)

    def tuples(self):
        """The tuples before the closing one, which must be there."""
        try:
            *tuples, last = self.json()["result-set"]["docs"]
        except (ValueError, KeyError):
            raise AssertionError(f"not a tuple stream: HTTP {self.status} {self.body[:500]!r}") from None
        assert last.get("EOF") is True, f"the stream ends with {last}, not with an EOF tuple"
        if "EXCEPTION" in last:
            raise QueryError(last["EXCEPTION"])
        assert self.status == 200
        return tuples

    def error(self):
        """The text of the EXCEPTION tuple, which must be there."""
        try:
            tuples = self.tuples()
        except QueryError as error:
            return str(error)
        raise AssertionError(f"expected an error, got {len(tuples)} tuples: {tuples[:3]}")


def _form(params):
    spelled = {name: str(value).lower() if isinstance(value, bool) else value for name, value in params.items()}
    return urllib.parse.urlencode(spelled, doseq=True)


class Client:
    def __init__(self, url):
        parts = urllib.parse.urlsplit(url)
        self.url = url.rstrip("/")
        self.address = parts.netloc
        self.port = parts.port
        self._prefix = parts.path.rstrip("/")

    def request(self, path, params=None, *, form=None, body=None, method=None, headers=None, timeout=120):
        """One request on a new connection. A path without a leading slash is relative to /solr/.

        `params` go in the URL. `form` is sent as a form; `body` as it is, or as JSON if it is a list or dict.
        """
        target = path if path.startswith("/") else f"{self._prefix}/{path}"
        if params:
            target += f"?{_form(params)}"
        content_type = {}
        if form is not None:
            body, content_type = _form(form), {"Content-Type": "application/x-www-form-urlencoded"}
        elif isinstance(body, list | dict):
            body, content_type = json.dumps(body), {"Content-Type": "application/json"}
        if isinstance(body, str):
            body = body.encode()
        method = method or ("GET" if body is None else "POST")
        connection = http.client.HTTPConnection(self.address, timeout=timeout)
        try:
            connection.request(method, target, body, content_type | (headers or {}))
            reply = connection.getresponse()
            return Response(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def query(self, expr=None, collection="books", *, stmt=None, **params):
        """The response to an expression or to `stmt`. With `collection=None` the path names none."""
        handler, text = ("stream", {"expr": expr}) if stmt is None else ("sql", {"stmt": stmt})
        return self.request(f"{collection}/{handler}" if collection else handler, form=text | params)

    def stream(self, expr, collection="books", **params):
        return self.query(expr, collection, **params).tuples()

    def sql(self, stmt, collection="books", **params):
        return self.query(None, collection, stmt=stmt, **params).tuples()

    def error(self, expr=None, collection="books", **params):
        """The message that an expression, or `stmt=...`, must fail with."""
        return self.query(expr, collection, **params).error()


def ask(server, text, **params):
    return server.sql(text, **params) if text.startswith("SELECT") else server.stream(text, **params)


@contextlib.contextmanager
def asking(server, expression, **params):
    """A connection on which the query has been sent. Its small buffer makes a client that does not read felt."""
    connection = http.client.HTTPConnection(server.address)
    with socket.socket() as connection.sock:
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        connection.sock.settimeout(60)
        connection.sock.connect(("127.0.0.1", server.port))
        connection.request("GET", "/solr/stream?" + _form({"expr": expression} | params))
        yield connection


def read_answer(connection):
    reply = connection.getresponse()
    return Response(reply.status, reply.headers, reply.read())
