#!/usr/bin/env python3
"""Plant changes in the dumps of a log, to measure how many of them `sdag check` finds.

For each change it writes a dump, and then that dump with another opcode, condition or constant:
`scripts/plant.py 2000 <isel.log | sdag check`. A change that does no harm counts as missed.
Another constant can be one node more than the header counts, which gives a warning.
"""

import random
import re
import sys

OPCODES = """add:sub sub:add mul:add and:or or:and xor:or shl:srl srl:sra sra:srl
    zero_extend:sign_extend sign_extend:zero_extend"""
CONDITIONS = "seteq:setne setne:seteq setult:setule setugt:setgt setlt:setle setgt:setge"
DUMP = r"^Optimized lowered selection DAG: .*\n(SelectionDAG has .*\n(?: +t\d+: .*\n)+)"


def changes(dump: str) -> list[tuple[slice, str]]:
    found = []
    for pairs, shape in [(OPCODES, r"(?<== )\w+"), (CONDITIONS, r"set\w+(?=:ch)")]:
        swaps = dict(pair.split(":") for pair in pairs.split())
        words = [word for word in re.finditer(shape, dump) if word[0] in swaps]
        found += [(slice(*word.span()), swaps[word[0]]) for word in words]
    numbers = re.finditer(r" Constant:i\d+<(-?\d+)>", dump)
    return found + [(slice(*number.span(1)), str(int(number[1]) ^ 1)) for number in numbers]


def main() -> None:
    dumps = re.findall(DUMP, sys.stdin.read(), re.MULTILINE)
    planted = [(dump, change) for dump in dumps for change in changes(dump)]
    chosen = random.Random(0).sample(planted, int(sys.argv[1]))
    for number, (dump, (span, new)) in enumerate(chosen):
        changed = dump[: span.start] + new + dump[span.stop :]
        print(f"Initial selection DAG: %bb.0 'f{number}:'\n{dump}")
        print(f"Optimized lowered selection DAG: %bb.0 'f{number}:'\n{changed}")


if __name__ == "__main__":
    main()
