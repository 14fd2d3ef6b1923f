#!/usr/bin/env python3
"""Plant changes in the dumps of a log, to measure how many of them `sdag check` finds.

For each change it writes a dump, and then that dump with another opcode, condition or constant:
`scripts/plant.py 2000 <isel.log | sdag check`. With --selected it changes an instruction or an
immediate of the selected dump, and writes the dump before that first. A change that does no harm
counts as missed.
"""

import argparse
import random
import re
import sys

OPCODES = """add:sub sub:add mul:add and:or or:and xor:or shl:srl srl:sra sra:srl
    zero_extend:sign_extend sign_extend:zero_extend"""
CONDITIONS = "seteq:setne setne:seteq setult:setule setugt:setgt setlt:setle setgt:setge"
# The start of an instruction's name, on x86, AArch64 or RISC-V.
INSTRUCTIONS = """ANDW:EORW ANDX:EORX
    ADD:SUB SUB:ADD AND:XOR XOR:AND EOR:AND INC:DEC DEC:INC SHL:SHR SHR:SAR SAR:SHR
    MOVZX:MOVSX MOVSX:MOVZX LSL:LSR LSR:ASR UBFM:SBFM SBFM:UBFM CBZ:CBNZ CBNZ:CBZ CSEL:CSINC
    SLL:SRL SRL:SRA SRA:SRL BEQ:BNE BNE:BEQ BLT:BGE BGE:BLT LBU:LB LHU:LH LWU:LW"""
BODY = r"selection DAG: .*\nSelectionDAG has .*\n((?: +t\d+: .*\n)+)"

Change = tuple[slice, str]


def swapped(dump: str, pairs: str, shape: str) -> list[Change]:
    swaps = dict(pair.split(":") for pair in pairs.split())
    words = re.finditer(shape.format("|".join(swaps)), dump)
    return [(slice(*word.span()), swaps[word[0]]) for word in words]


def changes(dump: str, is_selected: bool) -> list[Change]:
    if is_selected:
        # There is no SUBI on RISC-V, and no EORS on AArch64.
        found = swapped(dump, INSTRUCTIONS, r"(?<== )(?!ADDI|ANDS|SUBREG)(?:{})")
        # The index of a subregister and the number of a register class are no immediates.
        lines = re.finditer(r"^(?!.*(?:SUBREG|REGCLASS)).*$", dump, re.MULTILINE)
        # Nor is the scale of an x86 address that has no index.
        constant = re.compile(r" TargetConstant:i\d+<(-?\d+)>(?!, Register:i(32|64) \$noreg)")
        numbers = [it for line in lines for it in constant.finditer(dump, *line.span())]
    else:
        found = swapped(dump, OPCODES, r"(?<== )(?:{})\b")
        found += swapped(dump, CONDITIONS, r"(?:{})(?=:ch)")
        numbers = list(re.finditer(r" Constant:i\d+<(-?\d+)>", dump))
    return found + [(slice(*number.span(1)), str(int(number[1]) ^ 1)) for number in numbers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--selected", action="store_true")
    args, log = parser.parse_args(), sys.stdin.read()
    old = re.findall(f"^Optimized {'legalized' if args.selected else 'lowered'} {BODY}", log, re.M)
    new = re.findall(f"^Selected {BODY}", log, re.M) if args.selected else old
    pairs = zip(old, new, strict=True)
    planted = [(*pair, change) for pair in pairs for change in changes(pair[1], args.selected)]
    title = "Selected" if args.selected else "Optimized lowered"
    print(*re.findall(r"^Target: .*", log, re.M)[:1])
    for number, (was, now, (span, text)) in enumerate(random.Random(0).sample(planted, args.count)):
        print(f"Initial selection DAG: %bb.0 'f{number}:'\n{was}")
        print(f"{title} selection DAG: %bb.0 'f{number}:'")
        print(now[: span.start] + text + now[span.stop :])


if __name__ == "__main__":
    main()
