"""The pages under docs/reference/, made from the tables of functions. `make reference` writes them."""

import re
import subprocess
from dataclasses import dataclass, fields
from pathlib import Path

from servers.process import ROOT

FOLDER = ROOT / "docs/reference"
KINDS = {"stream": "Streams", "evaluator": "Evaluators", "sql": "SQL"}
GENERATED = "<!-- `make reference` writes this page from the tables in the source. -->"
INTRODUCTION = """\
# Function reference

Each example is a whole request, and runs on the sample collections of `make demo`. Its result is shown as JSON: the
value if there is just one, and otherwise the tuples.
"""


@dataclass(frozen=True)
class Function:
    kind: str
    family: str
    name: str
    signature: str
    summary: str
    example: str
    result: str  # empty if it differs from run to run

    @property
    def page(self) -> str:
        return f"{KINDS[self.kind].lower()}-{re.sub('[^a-z0-9]+', '-', self.family.lower())}.md"

    @property
    def anchor(self) -> str:
        return re.sub(r"[^\w-]", "", self.name.lower().replace(" ", "-"))

    def section(self) -> str:
        comment = "--" if self.kind == "sql" else "#"
        language = "sql" if self.kind == "sql" else "text"
        result = f"\n{comment} {self.result}" if self.result else ""
        return f"## {self.name}\n\n`{self.signature}`\n\n{self.summary}\n\n```{language}\n{self.example}{result}\n```\n"


def read_functions(program: Path) -> list[Function]:
    """Runs the build of list_functions.c."""
    texts = subprocess.run([program], check=True, stdout=subprocess.PIPE).stdout.decode().split("\0")[:-1]
    width = len(fields(Function))
    return [Function(*texts[start : start + width]) for start in range(0, len(texts), width)]


def index(families: list[list[Function]]) -> str:
    lines = [INTRODUCTION, GENERATED]
    for kind, heading in KINDS.items():
        lines += ["", f"## {heading}", "", "| family | functions |", "| --- | --- |"]
        for family in (family for family in families if family[0].kind == kind):
            links = ", ".join(f"[{each.name}]({each.page}#{each.anchor})".replace("|", r"\|") for each in family)
            lines.append(f"| [{family[0].family}]({family[0].page}) | {links} |")
    return "\n".join(lines) + "\n"


def pages(functions: list[Function]) -> dict[str, str]:
    """The text of each file in FOLDER."""
    families: dict[str, list[Function]] = {}
    for function in functions:
        families.setdefault(function.page, []).append(function)
    texts = {"README.md": index(list(families.values()))}
    for page, family in families.items():
        title = f"# {KINDS[family[0].kind]}: {family[0].family}\n\n{GENERATED}\n"
        texts[page] = "\n".join([title, *(function.section() for function in family)])
    return texts
