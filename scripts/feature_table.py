#!/usr/bin/env python3
"""Ask a real llc which features each intrinsic needs, and write the table that `explain` reads.

    scripts/feature_table.py > src/logs/explain/features.txt
    scripts/feature_table.py --check 200 < src/logs/explain/features.txt

It covers the intrinsics whose types are fixed, as only for those does the name settle the call. An
intrinsic is left out if it needs no feature, or if no candidate makes it compile. The GPUs and
Hexagon are left out, since there the processor decides which instructions exist, and VE's intrinsics
need nothing that is not on by default.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Features = tuple[str, ...]
Records = dict[str, Any]


@dataclass(frozen=True)
class Target:
    triple: str
    # A feature comes after those that it implies, so that the weakest answer is found.
    candidates: str
    # Whether functions of one module can have different features.
    has_function_features: bool = True


TARGETS = {
    "x86": Target(
        "x86_64",
        """sse3 ssse3 sse4.1 sse4.2 sse4a crc32 aes pclmul sha gfni avx f16c avx2 fma fma4 xop vaes
        vpclmulqdq sha512 sm3 sm4 avxvnni avxifma avxneconvert avxvnniint8 avxvnniint16 avx512f
        avx512vl avx512cd avx512dq avx512bw avx512vbmi avx512vbmi2 avx512ifma avx512vnni
        avx512bitalg avx512bf16 avx512fp16 avx512vp2intersect avx10.2 adx bmi bmi2 tbm lwp rdrnd
        rdseed rdpid rdpru rtm fsgsbase fxsr xsave xsaveopt xsavec xsaves clflushopt clwb clzero
        cldemote mwaitx pku shstk waitpkg wbnoinvd ptwrite invpcid movdiri movdir64b enqcmd
        serialize tsxldtrk uintr usermsr kl widekl cmpccxadd raoint movrs amx-tile amx-int8
        amx-bf16 amx-fp16 amx-complex amx-fp8 amx-tf32 amx-movrs amx-avx512""",
    ),
    "aarch64": Target(
        "aarch64",
        """crc aes sha2 sha3 sm4 fullfp16 bf16 jsconv fptoint rand mte ls64 mops gcs fp8 sve sve2
        sve-aes sve-sha3 sve-sm4 sve2p1 sme sme2""",
    ),
    "arm": Target("armv7a-none-eabihf", "dsp neon v8 crc aes sha2 bf16"),
    "riscv": Target(
        "riscv64", "zbb zbc zbkb zbkc zbkx zknd zkne zknh zksed zksh zihintpause zimop"
    ),
    "wasm": Target(
        "wasm32",
        "atomics exception-handling simd128 relaxed-simd fp16",
        has_function_features=False,
    ),
    "ppc": Target(
        "powerpc64",
        """altivec vsx power8-altivec power8-vector crypto htm bpermd extdiv isa-v30-instructions
        power9-altivec power9-vector isa-v31-instructions power10-vector paired-vector-memops
        mma""",
    ),
    "s390": Target(
        "s390x",
        """transactional-execution processor-assist vector vector-enhancements-1
        vector-enhancements-2 vector-enhancements-3 nnp-assist miscellaneous-extensions-4""",
    ),
    "mips": Target("mips64el", "dsp dspr2 msa"),
    "loongarch": Target("loongarch64", "f d lsx lasx frecipe"),
}

# What is tried for the arguments that must be constants. x86's scales start at 1, and its
# instructions that round take 4 for the current mode.
IMMEDIATES = (0, 4, 1)
# How many of the latest answers are tried first. Neighbours by name mostly share theirs.
RECENT = 3
# A target's own node, and the next line of the tree, which is its first operand but for a chain.
FAILED_NODE = re.compile(r"Cannot select: \w+: (\w+)\S* = (\w+ISD::\w+).*\n +\w+: (\w+)")
# These need a constant without saying so, and llc's result without one changes from run to run.
UNSTEADY = ("llvm.aarch64.settag", "llvm.aarch64.settag.zero")
SCALARS = {
    "f16": "half",
    "bf16": "bfloat",
    "f32": "float",
    "f64": "double",
    "f128": "fp128",
    "ppcf128": "ppc_fp128",
    "x86mmx": "<1 x i64>",
    "iPTR": "ptr",
}


def ir_type(value_type: str) -> str | None:
    """`<4 x i32>` for `v4i32`, and None for a type that cannot be loaded from memory."""
    if vector := re.fullmatch(r"(nx)?v(\d+)(\w+)", value_type):
        scale = "vscale x " if vector[1] else ""
        return f"<{scale}{vector[2]} x {ir_type(vector[3])}>"
    return value_type if re.fullmatch(r"i\d+", value_type) else SCALARS.get(value_type)


@dataclass(frozen=True)
class Intrinsic:
    name: str
    results: tuple[str, ...]
    parameters: tuple[str, ...]
    constant_positions: frozenset[int]

    def result(self) -> str:
        if len(self.results) > 1:
            return "{" + ", ".join(self.results) + "}"
        return self.results[0] if self.results else "void"

    def declaration(self) -> str:
        return f"declare {self.result()} @{self.name}({', '.join(self.parameters)})\n"

    def caller(self, index: int, immediate: int, attributes: str) -> str:
        """Values go through memory, so that the calling convention plays no part."""
        lines, arguments = [], []
        for position, kind in enumerate(self.parameters):
            if position in self.constant_positions:
                arguments.append(f"{kind} {0 if kind == 'i1' else immediate}")
            else:
                lines.append(f"%a{position} = load volatile {kind}, ptr %p")
                arguments.append(f"{kind} %a{position}")
        call = f"call {self.result()} @{self.name}({', '.join(arguments)})"
        lines += [f"%r = {call}", f"store {self.result()} %r, ptr %p"] if self.results else [call]
        return "\n".join([f"define void @f{index}(ptr %p) {attributes} {{", *lines, "ret void}\n"])


def fixed_intrinsics(records: Records) -> Iterator[Intrinsic]:
    for key in records["!instanceof"]["Intrinsic"]:
        record = records[key]
        results, parameters = (
            [ir_type(records[kind["def"]]["VT"]["def"]) or "" for kind in record[field]]
            for field in ("RetTypes", "ParamTypes")
        )
        properties = (records[entry["def"]] for entry in record["IntrProperties"])
        constants = (
            entry["ArgNo"] - 1 for entry in properties if "ImmArg" in entry["!superclasses"]
        )
        name = record["LLVMName"] or "llvm." + key.removeprefix("int_").replace("_", ".")
        if all(results + parameters) and record["TargetPrefix"] in TARGETS and name not in UNSTEADY:
            yield Intrinsic(name, tuple(results), tuple(parameters), frozenset(constants))


def spelled(features: Features) -> str:
    return ",".join(f"+{feature}" for feature in features)


@dataclass
class Probe:
    """Compiles calls of one intrinsic."""

    llc: str
    intrinsic: Intrinsic
    immediate: int = 0
    # The node that last failed, its type and its first operand's: `X86ISD::MOVMSK:i32:v32i8`.
    failed_node: str | None = None

    def target(self) -> Target:
        return TARGETS[self.intrinsic.name.split(".")[1]]

    def run(self, functions: str, *options: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.llc, f"-mtriple={self.target().triple}", "-o", "-", *options],
            input=self.intrinsic.declaration() + functions,
            capture_output=True,
            text=True,
            errors="replace",
            env={"LLVM_DISABLE_SYMBOLIZATION": "1"},
            check=False,
        )

    def compiles(self, features: Features) -> bool:
        function = self.intrinsic.caller(0, self.immediate, "")
        return self.run(function, f"-mattr={spelled(features)}").returncode == 0

    def count_compiling(self, sets: Sequence[Features]) -> int:
        """How many of `sets` compile before the first that does not, in one run if possible."""
        if not self.target().has_function_features:
            return next((at for at, each in enumerate(sets) if not self.compiles(each)), len(sets))
        done = self.run(
            "".join(
                self.intrinsic.caller(at, self.immediate, f'"target-features"="{spelled(each)}"')
                for at, each in enumerate(sets)
            )
        )
        if node := FAILED_NODE.search(done.stderr):
            self.failed_node = f"{node[2]}:{node[1]}:{node[3]}"
        if done.returncode == 0:
            return len(sets)
        function = re.search(r"on function '@f(\d+)'", done.stderr)
        return int(function[1]) if function and "error: " not in done.stderr else 0

    def weakest(self, recent: Sequence[Features]) -> Features | None:
        """Finds the last candidate that is needed, then the last before that, and so on."""
        candidates = tuple(self.target().candidates.split())
        if recent and len(recent[-1]) == 1:
            weaker = candidates[: candidates.index(recent[-1][0])]
            if self.count_compiling([recent[-1], weaker]) == 1:
                return recent[-1]
        likely = {candidates.index(feature) for answer in recent for feature in answer}
        needed: Features = ()
        while True:
            ends = {0, len(candidates)} | likely | {index + 1 for index in likely}
            lengths = sorted((end for end in ends if end <= len(candidates)), reverse=True)
            count = self.count_compiling([candidates[:length] + needed for length in lengths])
            if count == len(lengths):
                return needed
            if count == 0:
                return None
            enough, too_few = lengths[count - 1], lengths[count]
            between = [candidates[:end] + needed for end in range(enough - 1, too_few, -1)]
            enough -= self.count_compiling(between) if between else 0
            needed, candidates = (candidates[enough - 1], *needed), candidates[: enough - 1]


def probes(llc: str, intrinsic: Intrinsic) -> list[Probe]:
    immediates = IMMEDIATES if intrinsic.constant_positions else IMMEDIATES[:1]
    return [Probe(llc, intrinsic, immediate) for immediate in immediates]


def measure(llc: str, intrinsics: list[Intrinsic]) -> dict[str, Features]:
    """The features of one target's intrinsics, and of the nodes that they are lowered to."""
    answers: dict[str, Features] = {}
    of_nodes: dict[str, set[Features]] = defaultdict(set)
    recent: list[Features] = []
    for intrinsic in intrinsics:
        for probe in probes(llc, intrinsic):
            features = probe.weakest(recent)
            # The search takes more features never to hurt, which is not so for a few.
            if features and not probe.compiles(()):
                answers[intrinsic.name] = features
                recent = [*(other for other in recent if other != features), features][-RECENT:]
                if probe.failed_node:
                    of_nodes[probe.failed_node].add(features)
            if features is not None:
                break
    return answers | {node: sets.pop() for node, sets in of_nodes.items() if len(sets) == 1}


def write(answers: dict[str, Features]) -> None:
    """A row is features, a stem, and the ends of the names that start with the stem."""
    rows: dict[str, list[str]] = defaultdict(list)
    for name, features in sorted(answers.items()):
        stem = re.match(r"\w+::|llvm\.\w+\.(\w+\.)?", name)
        assert stem, f"{name} is neither a node nor an intrinsic"
        rows[f"{','.join(features)} {stem[0]} "].append(name[stem.end() :])
    for start, ends in sorted(rows.items()):
        lines = textwrap.wrap(" ".join(ends), 400, break_long_words=False)
        print("\n".join(start + line for line in lines), flush=True)


def check(llc: str, intrinsics: list[Intrinsic], count: int) -> None:
    """Each of a sample of the table's intrinsics must fail as it is, and compile with -mattr."""
    rows = (line.split() for line in sys.stdin if not line.startswith("#"))
    table = {stem + end: tuple(names.split(",")) for names, stem, *ends in rows for end in ends}
    listed = [intrinsic for intrinsic in intrinsics if intrinsic.name in table]
    sample = random.Random(0).sample(listed, min(count, len(listed)))
    wrong = [
        intrinsic.name
        for intrinsic in sample
        if not any(
            probe.compiles(table[intrinsic.name]) and not probe.compiles(())
            for probe in probes(llc, intrinsic)
        )
    ]
    print(f"llc agrees on {len(sample) - len(wrong)} of {len(sample)} intrinsics", *wrong)
    sys.exit(1 if wrong or not sample else 0)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write or check the table of features.")
    parser.add_argument("--llvm", default="/usr/lib/llvm-22", help="where LLVM is installed")
    parser.add_argument("--check", type=int, metavar="N", help="check N names of standard input")
    parser.add_argument("targets", nargs="*", default=TARGETS, help="such as x86")
    args = parser.parse_args()
    llc, include = f"{args.llvm}/bin/llc", f"{args.llvm}/include"
    dump = [f"{args.llvm}/bin/llvm-tblgen", "--dump-json", "-I", include]
    records = json.loads(subprocess.check_output([*dump, f"{include}/llvm/IR/Intrinsics.td"]))
    intrinsics = sorted(fixed_intrinsics(records), key=lambda intrinsic: intrinsic.name)
    if args.check is not None:
        check(llc, intrinsics, args.check)
    print("# Written by scripts/feature_table.py: features, a stem, and the ends of names.")
    for target in args.targets:
        write(measure(llc, [each for each in intrinsics if each.name.split(".")[1] == target]))


if __name__ == "__main__":
    main()
