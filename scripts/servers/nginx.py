"""The installed nginx, running this checkout's module from a folder of its own."""

import os
import re
import subprocess
from pathlib import Path

from servers.process import ROOT, Process, SetupError

BINARY = os.environ.get("NGINX", "/usr/sbin/nginx")
MODULE = Path(os.environ.get("SOLRSTREAM_MODULE") or ROOT / "build/ngx_http_solrstream_module.so").resolve()
_KNOWN_LEAKS = Path(__file__).with_name("nginx-leaks.supp")

# Where nginx.conf.example listens, relative to its first port.
HTTP2_OFFSET = 1
PUBLIC_OFFSET = 10
_EXAMPLE_PORT = 8080


def example_ports(port: int) -> list[int]:
    return [port, port + HTTP2_OFFSET, port + PUBLIC_OFFSET]


def example_configuration(port: int, solr_address: str) -> str:
    """nginx.conf.example, moved to other ports."""
    moved = {
        f"127.0.0.1:{old}": f"127.0.0.1:{new}"
        for old, new in zip(example_ports(_EXAMPLE_PORT), example_ports(port), strict=True)
    }
    moved["127.0.0.1:8983"] = solr_address
    text = (ROOT / "nginx.conf.example").read_text()
    return re.sub(r"127\.0\.0\.1:\d+", lambda address: moved.get(address[0], address[0]), text)


def _address_sanitizer() -> str | None:
    """The runtime that the module was linked with, if any."""
    libraries = subprocess.run(["ldd", MODULE], capture_output=True, text=True, check=True).stdout
    found = re.search(r"libasan\S* => (\S+)", libraries)
    return found[1] if found else None


class Nginx(Process):
    def configure(self, text: str) -> None:
        """Writes nginx.conf. Whatever the text says, the module is ours and the pid file is in the folder."""
        text = re.sub(r"(?m)^\s*(load_module\s+\S*solrstream|pid\s)[^;]*;", "", text)
        # nginx would run root's workers as nobody, who cannot enter a folder under /root.
        user = "user root; " if os.geteuid() == 0 and not re.search(r"(?m)^\s*user\s", text) else ""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "nginx.conf").write_text(f'load_module "{MODULE}"; {user}pid nginx.pid; daemon off;\n{text}')

    def start(self) -> None:
        if not MODULE.exists():
            raise SetupError(f"{MODULE} is missing: run make")
        environment = dict(os.environ)
        if runtime := _address_sanitizer():
            environment["LD_PRELOAD"] = runtime  # it must come first, and nginx was not linked with it
            environment.setdefault("LSAN_OPTIONS", f"suppressions={_KNOWN_LEAKS}:print_suppressions=0")
            environment.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")
        pid_file = self.folder / "nginx.pid"
        pid_file.unlink(missing_ok=True)
        self.spawn([BINARY, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"], environment)
        self.wait_until(pid_file.exists, seconds=60, interval=0.01)

    def worker_pids(self) -> list[int]:
        """The workers that accept connections: not those that a reload has told to finish."""
        command = ["pgrep", "--parent", str(self.pid), "--full", "worker process *$"]
        return [int(pid) for pid in subprocess.run(command, capture_output=True).stdout.split()]
