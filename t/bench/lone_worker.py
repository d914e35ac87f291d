"""A new nginx with one worker, whose memory and CPU time are therefore those of the query under study."""

import contextlib
import http.client
import os
import re
import tempfile
import time
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from servers.nginx import Nginx
from servers.process import SetupError, free_port

CONFIGURATION = """
worker_processes 1;
error_log error.log warn;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
    upstream solr {{ server {solr}; solrstream_balancer; keepalive 16; }}
    server {{
        listen 127.0.0.1:{port};
        keepalive_requests 1000000;
        location = /static.txt {{ root .; }}
        location = /stream {{ solrstream /_solr/; solrstream_collections *; solrstream_max_memory {memory}; }}
        location /_solr/ {{ internal; proxy_pass http://solr/solr/; proxy_read_timeout 300s; }}
    }}
}}
"""


@dataclass
class Worker:
    port: int
    pid: int

    def megabytes(self, which: str = "VmRSS") -> float:
        """Resident memory; VmHWM is its peak."""
        found = re.search(rf"{which}:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def count_rows(self, expression: str, bytes_per_second: float | None = None) -> int:
        """Runs it unoptimized, so that no rule hands the work to the shards."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request("GET", "/stream?" + urllib.parse.urlencode({"expr": expression, "optimize": "false"}))
        reply = connection.getresponse()
        objects, tail = 0, b""
        while piece := reply.read(65536):
            objects += piece.count(b"{")
            tail = (tail + piece[-1000:])[-1000:]
            if bytes_per_second:
                time.sleep(len(piece) / bytes_per_second)
        if b'"EOF":true' not in tail or b"EXCEPTION" in tail:
            raise SetupError(f"{expression} failed: {tail.decode(errors='replace')}")
        return objects - 3  # the two that wrap the rows, and the EOF tuple


@contextlib.contextmanager
def lone_worker(solr_url: str, memory: str) -> Iterator[Worker]:
    with tempfile.TemporaryDirectory() as folder:
        port, nginx = free_port(), Nginx(Path(folder))
        nginx.configure(CONFIGURATION.format(solr=urllib.parse.urlsplit(solr_url).netloc, port=port, memory=memory))
        (nginx.folder / "static.txt").write_text("static\n" * 100)
        nginx.start()
        try:
            nginx.wait_until(lambda: bool(nginx.worker_pids()), seconds=10, interval=0.01)
            yield Worker(port, nginx.worker_pids()[0])
        finally:
            nginx.stop()


def export_sales(query: str = "*:*") -> str:
    return f'export(sales, q="{query}", fl="id,item_id,customer,country,quantity,amount,ts", sort="id asc")'
