#!/usr/bin/env python3
"""Compare the public API and the command line with the listing in api.txt.

A line that is missing breaks the promise that released programs keep working. A line that is new
must be added with --update, which never removes one. Run `cargo doc` and build `sdag` first.
"""

import argparse
import html
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

LISTING = Path(__file__).with_name("api.txt")


def plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def library(docs: Path) -> Iterator[str]:
    for link in re.findall(r'<li><a href="([^"#]+\.html)"', (docs / "all.html").read_text()):
        name = link.removesuffix(".html")
        page = (docs / link).read_text().split('id="blanket-implementations"')[0]
        for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL):
            yield f"{name}: {plain(declaration).split('{')[0].strip()}"
        for header in re.findall(r'<h[34] class="code-header">(.*?)</h[34]>', page, re.DOTALL):
            text = plain(header)
            # Methods of traits come and go with the standard library, and so do its markers.
            is_foreign = re.match(r"(unsafe )?fn |impl.*(!|Freeze|Structural|Unsafe)", text)
            if not is_foreign:
                yield f"{name}: {text}"
        for field in re.findall(r'id="variant\.(\w+)\.field\.\w+".*?<code>(.*?)</code>', page):
            yield f"{name}: {field[0]}.{plain(field[1])}"


def command_line(sdag: str) -> Iterator[str]:
    def help_of(*command: str) -> str:
        return subprocess.check_output([sdag, *command, "-h"], text=True)

    commands = help_of().split("Commands:\n")[1].split("\n\n")[0]
    for command in re.findall(r"^  (?!help|completions)(\w+)", commands, re.MULTILINE):
        for line in help_of(command).splitlines():
            flags = re.match(r" +((?:-\w, )?--[\w-]+)", line)
            values = re.search(r"possible values: (.*)]", line)
            for flag in flags[1].split(", ") if flags else []:
                for value in values[1].split(", ") if values else [""]:
                    yield f"sdag {command} {flag} {value}".strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="Cargo's target folder")
    parser.add_argument("--update", action="store_true")
    args = parser.parse_args()
    found = set(library(args.target / "doc" / "selection_dag"))
    found |= set(command_line(str(args.target / "release" / "sdag")))
    promised = set(LISTING.read_text().splitlines())
    if args.update:
        promised |= found
        LISTING.write_text("".join(f"{line}\n" for line in sorted(promised)))
    problems = [f"removed or changed: {line}" for line in sorted(promised - found)]
    problems += [f"new, so add it with --update: {line}" for line in sorted(found - promised)]
    if problems:
        raise SystemExit("\n".join(problems))
    print(f"the API has all {len(promised)} promised items")


if __name__ == "__main__":
    main()
