import sys
from pathlib import Path

from reference import FOLDER, pages, read_functions

texts = pages(read_functions(Path(sys.argv[1])))
FOLDER.mkdir(exist_ok=True)
for old in FOLDER.glob("*.md"):
    old.unlink()
for name, text in texts.items():
    (FOLDER / name).write_text(text, encoding="utf-8")
