"""Compile a module as llc would, with llvmlite's LLVM, which has assertions.

`sdag` runs this with the folder that llvmlite is in, the module or `-`, and then options of llc.
LLVM logs to standard error. Why a compilation is refused goes to standard output.
The module, as it is compiled, goes to the file that SDAG_PRINT_MODULE names, if it names one.
"""

import importlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

# The options that llc reads itself and that llvmlite has a way to take, with their values if few.
MACHINE_OPTIONS = {
    "O": ("0", "1", "2", "3"),
    "mtriple": (),
    "mcpu": (),
    "mattr": (),
    "target-abi": (),
    "relocation-model": ("static", "pic", "dynamic-no-pic"),
    "code-model": ("small", "kernel", "medium", "large"),
}
# In the order of their numbers in a module's flags.
CODE_MODELS = ("tiny", "small", "kernel", "medium", "large")
# How the third and the fourth part of a triple can start.
SYSTEMS = """aix amdhsa amdpal bridgeos cuda darwin dragonfly driverkit elfiamcu emscripten freebsd
    fuchsia haiku hermit hurd ios kfreebsd linux liteos lv2 macos mesa3d nacl netbsd none nvcl
    openbsd ps4 ps5 rtems serenity solaris tvos uefi visionos vulkan wasi watchos win32 windows xros
    zos"""
ENVIRONMENTS = """android code16 coff coreclr cygnus eabi elf gnu itanium macabi macho msvc musl
    ohos simulator"""


def refuse(reason: str) -> NoReturn:
    print(reason.strip())
    sys.exit(1)


def normalized(triple: str) -> str:
    """LLVM reads a triple's parts by position, so `x86_64-windows-msvc` must get a vendor."""
    triple = re.sub(r"-mingw\w*$", "-windows-gnu", triple).replace("-cygwin", "-windows-cygnus")
    architecture, *parts = triple.split("-")
    placed = [architecture]
    for part in parts:
        is_system = part.startswith(tuple(SYSTEMS.split()))
        position = 3 if part.startswith(tuple(ENVIRONMENTS.split())) else 2 if is_system else 1
        placed += ["unknown"] * (position - len(placed)) + [part]
    return "-".join(placed)


def library_options(folder: str) -> dict[str, bool]:
    """The options of LLVM's libraries, and whether each takes a value. Asking ends the process."""
    ask = """import sys; sys.path.insert(0, sys.argv[1]); import llvmlite.binding as llvm
llvm.initialize_all_targets(); llvm.set_option("llc", "-help-list-hidden")"""
    text = subprocess.check_output([sys.executable, "-I", "-c", ask, folder], errors="replace")
    return {name: bool(value) for name, value in re.findall(r"^ +--?([\w.-]+)(=<)?", text, re.M)}


def sort_options(folder: str, words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The settings of the target machine, and the options for LLVM's own parser."""
    settings: dict[str, str] = {}
    others = []
    known: dict[str, bool] = {}
    rest = iter(words)
    for word in rest:
        name, equals, value = re.sub(r"^--?O(?=\w$)", "O=", word).lstrip("-").partition("=")
        if name in MACHINE_OPTIONS:
            value = value if equals else next(rest, "")
            is_list = name == "mattr" and name in settings
            settings[name] = f"{settings[name]},{value}" if is_list else value
        elif name == "debug-only" and equals:
            others.append(word)
        else:
            known = known or library_options(folder)
            if not word.startswith("-") or name not in known:
                refuse(f"llvmlite has no option {word}; if llc has it, name an llc with --llc")
            others.append(f"{word}={next(rest, '')}" if known[name] and not equals else word)
    return settings, others


def set_option(llvm: Any, option: str) -> None:
    """llvmlite ignores a bad value, but LLVM's parser says so on standard error."""
    with tempfile.TemporaryFile() as complaints:
        log = os.dup(2)
        os.dup2(complaints.fileno(), 2)
        llvm.set_option("llc", option)
        os.dup2(log, 2)
        complaints.seek(0)
        if complaint := complaints.read():
            refuse(f"{option}: {complaint.decode(errors='replace')}")


def module_flag(text: str, name: str) -> int | None:
    flag = re.search(rf'^!\d+ = !{{i32 \d+, !"{name}", i32 (\d+)}}', text, re.M)
    return int(flag[1]) if flag else None


def target_machine(llvm: Any, triple: str, text: str, settings: dict[str, str]) -> Any:
    if module_flag(text, "PIC Level"):
        settings.setdefault("relocation-model", "pic")
    if (model := module_flag(text, "Code Model")) is not None:
        settings.setdefault("code-model", dict(enumerate(CODE_MODELS)).get(model, str(model)))
    for name, value in settings.items():
        if (allowed := MACHINE_OPTIONS[name]) and value not in allowed:
            refuse(f"for -{name}, llvmlite takes {', '.join(allowed)}, and not '{value}'")
    if settings.get("mcpu") == "native":
        host = llvm.get_host_cpu_features().flatten()
        settings["mcpu"] = llvm.get_host_cpu_name()
        settings["mattr"] = f"{host},{settings.get('mattr', '')}".rstrip(",")
    abi = re.search(r'^!\d+ = !{i32 \d+, !"target-abi", !"(\w+)"}', text, re.M)
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu=settings.get("mcpu", ""),
        features=settings.get("mattr", ""),
        opt=int(settings.get("O", "2")),
        reloc=settings.get("relocation-model", "default").replace("-", ""),
        codemodel=settings.get("code-model", "default"),
        abiname=settings.get("target-abi", abi[1] if abi else ""),
    )


def parse(llvm: Any, text: str, layout: str, features: str) -> Any:
    """As llc does, reads it with the target's layout, and adds -mattr to each function's own."""
    changed = re.sub(r'^ *target datalayout *= *"[^"]*"', "", text, flags=re.M)
    if features:
        own = r'("target-features" *= *"[^"]*)"'
        changed = re.sub(own, lambda match: f'{match[1]},{features}"', changed)
    try:
        return llvm.parse_assembly(f'target datalayout = "{layout}"\n{changed}')
    except RuntimeError:
        # This raises the error with the user's own lines.
        llvm.parse_assembly(text)
        raise


def main(folder: str, path: str, *words: str) -> None:
    sys.path.insert(0, folder)
    llvm = importlib.import_module("llvmlite.binding")
    if llvm.llvm_version_info[0] < 15:
        llvm.initialize()
        llvm.set_option("llc", "-opaque-pointers")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    settings, options = sort_options(folder, list(words))

    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    is_bitcode = content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))
    try:
        text = str(llvm.parse_bitcode(content)) if is_bitcode else content.decode("utf-8-sig")
        own = re.search(r'^\s*target triple *= *"(?!unknown)([^"]+)"', text, re.M)
        asked = normalized(settings.get("mtriple", ""))
        triple = asked or (own[1] if own else llvm.get_default_triple())
        machine = target_machine(llvm, triple, text, settings)
        module = parse(llvm, text, str(machine.target_data), settings.get("mattr", ""))
        module.triple = triple
    except (RuntimeError, UnicodeDecodeError) as error:
        refuse(f"{path}: {str(error).replace('<string>', path)}")
    try:
        module.verify()
    except RuntimeError as error:
        refuse(f"{path} is not valid IR: {error}")
    if copy := os.environ.get("SDAG_PRINT_MODULE"):
        Path(copy).write_text(str(module), encoding="utf-8")

    # The later passes log nothing of a DAG. NVPTX crashes if it is stopped before them.
    names = {option.lstrip("-").partition("=")[0] for option in options}
    has_stop = names & {"stop-after", "stop-before"}
    if "debug-only" in names and not has_stop and not triple.startswith("nvptx"):
        options.append("-stop-after=finalize-isel")
    for option in options:
        set_option(llvm, option)
    machine.emit_assembly(module)


main(*sys.argv[1:])
