"""Builds the manual as a site: manual.py FOLDER. A link that leads nowhere fails it.

The README is its first page, and the README's table of pages is its menu. Each example becomes a page, so that the site
needs no repository beside it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LINK = re.compile(r'(?<=\]\()[^):#]+|(?<=href=")[^":#]+|(?<=src=")[^":#]+')
SETTINGS = """\
[project]
site_name = "Ancon"
use_directory_urls = false
nav = [{nav}]

[project.theme]
font = false
features = ["content.code.copy", "navigation.footer", "navigation.indexes", "search.highlight"]
"""


def place_of(file: Path) -> Path:
    """Where a file or a folder of the repository lies in the site's source."""
    if file.is_dir():
        file /= "README.md"
    if file == ROOT / "README.md":
        return Path("index.md")
    if file.is_relative_to(ROOT / "docs"):
        return file.relative_to(ROOT / "docs")
    return file.relative_to(ROOT).with_suffix(".md") if file.suffix in ("", ".py") else file.relative_to(ROOT)


def copy_pages(folder: Path) -> None:
    """The README, and all that it leads to."""
    waiting, done = [ROOT / "README.md"], set()
    while waiting:
        file = waiting.pop()
        file = file / "README.md" if file.is_dir() else file
        if file in done:
            continue
        done.add(file)
        copy = folder / place_of(file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".md":
            copy.write_text(relinked(file, waiting), "utf-8")
        elif copy.suffix == ".md":
            listing = f"````{'python' if file.suffix else 'text'}\n{file.read_text('utf-8')}````"
            copy.write_text(f"# `{file.relative_to(ROOT).as_posix()}`\n\n{listing}\n", "utf-8")
        else:
            shutil.copyfile(file, copy)


def relinked(page: Path, found: list[Path]) -> str:
    def moved(link: re.Match[str]) -> str:
        target = (page.parent / link[0]).resolve()
        if not target.exists():  # Code that looks like a link. zensical reports any that is one.
            return link[0]
        found.append(target)
        return Path(os.path.relpath(place_of(target), place_of(page).parent)).as_posix()

    return LINK.sub(moved, page.read_text("utf-8"))


def menu() -> str:
    def entry(title: str, value: str) -> str:
        return f"{{{json.dumps(title)} = {value}}}"

    sections = ['"index.md"']
    for heading, rows in re.findall(r"(?m)^\| (\w[^|]+) \| \|\n\|-.*\n((?:\| \[.*\n)+)", read("README.md")):
        pages = dict.fromkeys(re.findall(r"\]\(docs/([\w/-]+\.md)\)", rows))
        reference = ["reference/README.md", *(f"reference/{name}" for name in re.findall(r"\((\S+\.md)\)", REFERENCE))]
        items = [entry("Reference", json.dumps(reference)) if "/" in page else json.dumps(page) for page in pages]
        sections.append(entry(heading, f"[{', '.join(items)}]"))
    return ", ".join(sections)


def read(name: str) -> str:
    return (ROOT / name).read_text("utf-8")


REFERENCE = read("docs/reference/README.md")

if __name__ == "__main__":
    home = Path(sys.argv[1]).resolve()
    shutil.rmtree(home / "docs", ignore_errors=True)
    copy_pages(home / "docs")
    (home / "zensical.toml").write_text(SETTINGS.format(nav=menu()), "utf-8")
    subprocess.run([sys.executable, "-m", "zensical", "build", "--clean", "--strict"], cwd=home, check=True)
    print(f"To read it: python -m http.server --bind 127.0.0.1 --directory {home / 'site'}")
