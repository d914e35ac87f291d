"""Finds a Solr to run: in SOLR_DIR, else from conda-forge, else from Apache. Downloads are cached."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from servers.process import ROOT, SetupError, announce, run

CONDA_VERSION = "10.0.0"
TARBALL_VERSION = "9.10.1"  # the newest that runs on Debian 12's Java 17

# The first is fast but holds only current releases.
APACHE_SITES = ["https://downloads.apache.org/solr/solr", "https://archive.apache.org/dist/solr/solr"]


@dataclass(frozen=True)
class Distribution:
    folder: Path
    java_home: Path | None = None  # None leaves the choice to JAVA_HOME and the PATH

    @property
    def version(self) -> str:
        for jar in self.folder.glob("server/solr-webapp/webapp/WEB-INF/lib/solr-core-*.jar"):
            return jar.stem.removeprefix("solr-core-")
        raise SetupError(f"{self.folder} is not an unpacked Solr: it should hold bin/solr and server/")

    @property
    def java(self) -> str:
        home = self.java_home or os.environ.get("JAVA_HOME")
        return f"{home}/bin/java" if home else "java"

    @property
    def classpath(self) -> str:
        """SolrJ with its JDBC driver, Avatica's driver, and ZooKeeper."""
        folders = ["server/solr-webapp/webapp/WEB-INF/lib", "server/lib/ext", "server/lib", "modules/sql/lib"]
        return ":".join(f"{self.folder}/{folder}/*" for folder in folders)

    @property
    def environment(self) -> dict[str, str]:
        """For bin/solr. The user's own settings and solr.in.sh may point at a Solr that matters."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("SOLR_", "ZK_"))}
        if self.java_home:
            kept["JAVA_HOME"] = str(self.java_home)
        return kept | {"SOLR_INCLUDE": "/dev/null"}

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])


def find() -> Distribution:
    if named := os.environ.get("SOLR_DIR"):
        return _in_folder(Path(named).expanduser().resolve())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "solrstream"
    version = os.environ.get("SOLR_VERSION")
    if shutil.which("micromamba"):
        return _in_folder(_from_conda(cache, version or CONDA_VERSION))
    return _in_folder(_from_apache(cache, version or TARBALL_VERSION))


def _in_folder(folder: Path) -> Distribution:
    if (folder / "libexec/apache-solr").is_dir():  # a conda prefix, which has its own Java
        return Distribution(folder / "libexec/apache-solr", folder / "lib/jvm")
    if not os.environ.get("JAVA_HOME") and not shutil.which("javac"):
        run(ROOT / "scripts/install-packages", "java")
    return Distribution(folder)


def _from_conda(cache: Path, version: str) -> Path:
    prefix = cache / f"solr-{version}"
    if not any(prefix.glob("conda-meta/apache-solr-*.json")):
        announce(f"Installing Solr {version} from conda-forge into {prefix}")
        shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted run left
        run("micromamba", "create", "--yes", "-p", prefix, "-c", "conda-forge", f"apache-solr={version}")
    return prefix


def _from_apache(cache: Path, version: str) -> Path:
    folder = cache / f"apache-solr-{version}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            tarball = _download(version, Path(scratch))
            announce(f"Unpacking it into {folder}")
            run("tar", "--no-same-owner", "-xzf", tarball, "-C", scratch)
            Path(scratch, f"solr-{version}").rename(folder)
    return folder


def _download(version: str, into: Path) -> Path:
    tarball = into / f"solr-{version}.tgz"
    sites = [os.environ["SOLR_MIRROR"]] if os.environ.get("SOLR_MIRROR") else APACHE_SITES
    faults = []
    for site in sites:
        url = f"{site}/{version}/{tarball.name}"
        checksum = subprocess.run(["curl", "-fsSL", f"{url}.sha512"], capture_output=True, text=True)
        if checksum.returncode:
            faults.append(f"{url}.sha512: {checksum.stderr.strip()}")
            continue
        announce(f"Downloading {url}")
        run("curl", "-fL", "--retry", "3", "--progress-bar", "-o", tarball, url)
        with tarball.open("rb") as content:
            if hashlib.file_digest(content, "sha512").hexdigest() not in checksum.stdout.lower().split():
                raise SetupError(f"{url} does not match its published SHA-512 checksum")
        return tarball
    raise SetupError("\n".join(["cannot download Solr; unpack one yourself and name it in SOLR_DIR", *faults]))
