#!/usr/bin/env python3
"""Run this crate and its peers in turn, and print the ratios.

    benches/compare.py              building, dumping and rewriting, against LLVM 22
    benches/compare.py --log FILE   reading a log, against grep and wc
    benches/compare.py --svg        drawing, against Graphviz
    benches/compare.py --against DIR  building, dumping and rewriting, against another checkout
    benches/compare.py --compile DIR  compiling a program that only prints, against another checkout

The first needs llvm-22-dev and clang-22, and --svg needs graphviz.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
SDAG = str(RELEASE / "sdag")
WORKLOAD = str(RELEASE / "examples" / "workload")
PEER = str(RELEASE / "llvm_peer")

# A busy spell on a shared machine can last seconds, so short runs take turns for this long a round.
ROUND_SECONDS = 5

Figures = dict[str, int]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def numbered(dump: str) -> str:
    """The dump with each address replaced by its order of first appearance."""
    seen: dict[str, int] = {}
    return re.sub(r"0x[0-9a-f]+", lambda it: f"t{seen.setdefault(it[0], len(seen))}", dump)


def best_figures(runs: list[Figures]) -> Figures:
    return {key: min(run[key] for run in runs) for key in runs[0] if key != "workload"}


def take_turns(workload: str, size: str, rounds: int, peer: str = PEER) -> list[Figures]:
    """Our best figures, and the peer's."""
    turns: list[list[Figures]] = []
    end = time.monotonic() + rounds * ROUND_SECONDS
    while len(turns) < rounds or time.monotonic() < end:
        turns.append([json.loads(output(side, workload, size)) for side in (WORKLOAD, peer)])
    return [best_figures(list(runs)) for runs in zip(*turns, strict=True)]


def canonical(side: str, workload: str) -> str:
    """Of two nodes that merge, each side may keep another one, which changes only their order."""
    dumps = output(side, workload, "3000", "--dump")
    command = [SDAG, "print", "--ids", "canonical"]
    return subprocess.run(command, input=dumps, check=True, capture_output=True, text=True).stdout


def rewrite_against_llvm(rounds: int) -> None:
    for workload, sizes in (("rewrite", ("1000", "100000", "1000000")), ("blocks", ("10000",))):
        if canonical(WORKLOAD, workload) != canonical(PEER, workload):
            raise SystemExit(f"the two dumps of {workload} differ")
        for size in sizes:
            a, b = (it["work_ns"] / it["nodes"] for it in take_turns(workload, size, rounds))
            print(f"{workload:7}{size:>7}{f'{a:.0f} / {b:.0f}  {b / a:.1f}x':>20}", flush=True)


def against_llvm(rounds: int) -> None:
    flags = output("llvm-config-22", "--cxxflags", "--ldflags", "--libs").split()
    output("clang++-22", "-O2", str(ROOT / "benches" / "llvm_peer.cpp"), "-o", PEER, *flags)
    print("ns a node, ours / LLVM's, and how many times as fast; then bytes a node")
    print(f"{'':14}{'build':>20}{'rebuild':>20}{'dump':>20}{'memory':>20}")
    for workload in ("alu", "mixed"):
        dumps = {numbered(output(side, workload, "10000", "--dump")) for side in (WORKLOAD, PEER)}
        if len(dumps) != 1:
            raise SystemExit(f"the two dumps of {workload} differ")
        for steps in ("1000", "100000", "1000000"):
            ours, llvm = take_turns(workload, steps, rounds)
            row = f"{workload:6}{steps:>8}"
            for key in ("build_ns", "rebuild_ns", "dump_ns", "rss_bytes"):
                a, b = ours[key] / ours["nodes"], llvm[key] / llvm["nodes"]
                if key != "rss_bytes":
                    row += f"{f'{a:.0f} / {b:.0f}  {b / a:.1f}x':>20}"
                elif steps != "1000":  # Too few pages to count.
                    row += f"{f'{a:.0f} / {b:.0f}  {a / b:.2f}':>20}"
            print(row, flush=True)
    rewrite_against_llvm(rounds)


def against_checkout(folder: str, rounds: int) -> None:
    target = Path(folder).resolve() / "target"
    build = ["cargo", "build", "-q", "--release", "--example=workload", f"--target-dir={target}"]
    subprocess.run(build, cwd=folder, check=True)
    print("our time or memory, over that of the other checkout")
    sizes = ("1000", "100000", "1000000")
    rows = [(workload, size) for workload in ("alu", "mixed", "rewrite") for size in sizes]
    for workload, size in [*rows, ("blocks", "10000")]:
        ours, theirs = take_turns(workload, size, rounds, str(target / "release/examples/workload"))
        keys = [key for key in ours if key != "nodes" and (key, size) != ("rss_bytes", "1000")]
        ratios = [f"{key.split('_')[0]} {ours[key] / theirs[key]:.2f}" for key in keys]
        print(f"{workload:8}{size:>8}", *ratios, sep="  ", flush=True)


def compile_seconds(checkout: Path, default_features: bool) -> float:
    """The CPU time of a clean release build of a program that prints a DAG."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cargo", "init", "-q", "--name=printer", "--vcs=none", folder], check=True)
        features = "--default-features" if default_features else "--no-default-features"
        add = ["cargo", "add", "-q", f"--path={checkout}", features]
        subprocess.run(add, cwd=folder, check=True)
        program = 'fn main() { print!("{}", selection_dag::Dag::new()); }'
        Path(folder, "src/main.rs").write_text(program)
        subprocess.run(["cargo", "fetch", "-q"], cwd=folder, check=True)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        build = ["cargo", "build", "-q", "--release", "--target-dir=target"]
        subprocess.run(build, cwd=folder, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compile_against_checkout(folder: str) -> None:
    theirs = compile_seconds(Path(folder).resolve(), default_features=True)
    print(f"the other checkout: {theirs:.1f} s")
    for name, default_features in (("no features", False), ("default features", True)):
        ours = compile_seconds(ROOT, default_features)
        print(f"{name}: {ours:.1f} s, ratio {ours / theirs:.2f}", flush=True)


def race(ours: list[str], theirs: list[str], rounds: int) -> None:
    """Output goes to a pipe, because grep stops at its first match when it sees /dev/null."""
    best = [float("inf")] * 2
    for _ in range(rounds):
        for side, command in enumerate((ours, theirs)):
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                subprocess.run(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL, check=True)
            if process.returncode:
                raise SystemExit(f"{command[0]} failed")
            best[side] = min(best[side], time.perf_counter() - start)
    names = [" ".join([Path(command[0]).name, *command[1:-1]]) for command in (ours, theirs)]
    print(f"{names[0]}: {best[0] * 1e3:.1f} ms; {names[1]}: {best[1] * 1e3:.1f} ms; ", end="")
    print(f"ratio {best[0] / best[1]:.3f}")


def against_text_tools(log: str, rounds: int) -> None:
    os.environ["LC_ALL"] = "C"
    race([SDAG, "list", log], ["grep", "-c", "SelectionDAG has", log], rounds)
    race([SDAG, "print", log], ["wc", "-w", log], rounds)
    print("on one core:")
    one_core = ["taskset", "-c", "0"]
    race([*one_core, SDAG, "print", log], [*one_core, "wc", "-w", log], rounds)


def against_graphviz(rounds: int) -> None:
    small, large, dot = (RELEASE / name for name in ("450.txt", "1950.txt", "450.dot"))
    small.write_text(output(WORKLOAD, "mixed", "450", "--dump"))
    large.write_text(output(WORKLOAD, "mixed", "1950", "--dump"))
    dot.write_text(output(SDAG, "print", "--format", "dot", str(small)))
    svg = [SDAG, "print", "--format", "svg"]
    race([*svg, str(small)], ["dot", "-Tsvg", str(dot)], rounds)
    print("four times the nodes:")
    race([*svg, str(large)], [*svg, str(small)], rounds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--log", metavar="FILE")
    parser.add_argument("--svg", action="store_true")
    parser.add_argument("--against", metavar="DIR")
    parser.add_argument("--compile", metavar="DIR")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many turns counts")
    args = parser.parse_args()
    if args.compile:
        compile_against_checkout(args.compile)
        return
    build = ["cargo", "build", "-q", "--release", "--features=cli", "--bins", "--example=workload"]
    subprocess.run(build, cwd=ROOT, check=True)
    if args.log:
        against_text_tools(args.log, args.rounds)
    elif args.svg:
        against_graphviz(args.rounds)
    elif args.against:
        against_checkout(args.against, args.rounds)
    else:
        against_llvm(args.rounds)


if __name__ == "__main__":
    main()
