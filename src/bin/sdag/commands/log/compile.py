"""Compile a module with llvmlite's LLVM, which has assertions, so that it logs to standard error.

`sdag log` runs this with: the folder that llvmlite is in, the module, the triple, the CPU, the
features, and then options of llc.
"""

import importlib
import sys
from pathlib import Path


def main(folder: str, path: str, triple: str, cpu: str, features: str, *options: str) -> None:
    sys.path.insert(0, folder)
    llvm = importlib.import_module("llvmlite.binding")
    if llvm.llvm_version_info[0] < 15:
        llvm.initialize()
        llvm.set_option("llc", "-opaque-pointers")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()

    content = Path(path).read_bytes()
    is_bitcode = content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))
    try:
        if is_bitcode:
            module = llvm.parse_bitcode(content)
        else:
            module = llvm.parse_assembly(content.decode("utf-8-sig"))
        own = "" if module.triple.startswith("unknown") else module.triple
        triple = triple or own or llvm.get_default_triple()
        machine = llvm.Target.from_triple(triple).create_target_machine(
            cpu=cpu, features=features, reloc="static", codemodel="default"
        )
    except (RuntimeError, UnicodeDecodeError) as error:
        sys.exit(f"{path}: {error}")
    module.triple = triple
    module.data_layout = str(machine.target_data)

    # The later passes log nothing of a DAG. NVPTX crashes if it is stopped before them.
    stop = () if triple.startswith("nvptx") else ("-stop-after=finalize-isel",)
    for option in (*stop, *options):
        llvm.set_option("llc", option)
    machine.emit_assembly(module)


main(*sys.argv[1:])
