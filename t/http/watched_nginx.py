"""An nginx for tests: a client of its first port, whose log must stay free of crashes and alerts."""

import re
import signal

from client import Client
from servers.nginx import Nginx

TROUBLE = re.compile(r"\[(alert|crit|emerg)\]|(ERROR|FATAL): \w+Sanitizer|Sanitizer:DEADLYSIGNAL|runtime error:")

FRAME = """\
error_log error.log info;
{main}
events {{ worker_connections 4096; }}
http {{
access_log access.log;
client_body_temp_path body_temp;
proxy_temp_path proxy_temp;
fastcgi_temp_path fastcgi_temp;
scgi_temp_path scgi_temp;
uwsgi_temp_path uwsgi_temp;
{http}
}}
"""


class WatchedNginx(Client):
    running = []

    def __init__(self, folder, configuration, ports):
        super().__init__(f"http://127.0.0.1:{ports['PORT']}/solr")
        self.folder = folder
        self.ports = ports
        self.process = Nginx(folder)
        self._expected = []
        self._checked = {}
        self.process.configure(configuration)
        self.process.start()
        WatchedNginx.running.append(self)

    def at(self, port_name):
        """A client of another of its ports: `at("PORT2")` for `listen 127.0.0.1:@PORT2@`."""
        return Client(f"http://127.0.0.1:{self.ports[port_name]}/solr")

    def worker_pids(self):
        self.process.wait_until(self.process.worker_pids, seconds=30, interval=0.01)
        return self.process.worker_pids()

    def reload(self):
        """Returns once only new workers accept connections."""
        old = set(self.worker_pids())
        self.process.send(signal.SIGHUP)
        self.process.wait_until(lambda: old.isdisjoint(self.worker_pids()), seconds=30, interval=0.01)

    def log(self):
        return "".join(path.read_text(errors="replace") for path in self._logs())

    def expect_in_log(self, pattern):
        """Lets pass the alerts that match, for a test that provokes them."""
        self._expected.append(re.compile(pattern))

    def check_log(self):
        """Fails on trouble that was logged since the last check."""
        for path in self._logs():
            with path.open("rb") as log:
                log.seek(self._checked.get(path, 0))
                lines = log.read().decode(errors="replace").splitlines()
                self._checked[path] = log.tell()
            for number, line in enumerate(lines):
                if TROUBLE.search(line) and not any(pattern.search(line) for pattern in self._expected):
                    raise AssertionError("\n".join([f"{path} reports:", *lines[number : number + 80]]))

    def stop(self):
        if self in WatchedNginx.running:
            WatchedNginx.running.remove(self)
            # A graceful end makes nginx report the connections that a request never released.
            self.process.send(signal.SIGQUIT)
            self.process.await_exit(5)
            ended = self.process.stop(patience=30)
            self.check_log()
            assert ended, "nginx had to be killed"

    def _logs(self):
        return [self.process.console, *self.folder.glob("error*.log")]
