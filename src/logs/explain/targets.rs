//! LLVM's targets, by the names that a failure shows of them.

#[derive(Debug, PartialEq)]
pub(super) struct Target {
    /// As its passes are named.
    pub(super) name: &'static str,
    /// As its nodes and its files are named.
    pub(super) prefix: &'static str,
    /// How its triples start.
    triples: &'static [&'static str],
    /// The word after `llvm.` in its intrinsics.
    intrinsics: &'static [&'static str],
}

const fn target(
    name: &'static str,
    prefix: &'static str,
    triples: &'static [&'static str],
    intrinsics: &'static [&'static str],
) -> Target {
    Target { name, prefix, triples, intrinsics }
}

impl Target {
    pub(super) fn is_gpu(&self) -> bool {
        matches!(self.name, "AMDGPU" | "NVPTX")
    }
}

static TARGETS: [Target; 20] = [
    target("X86", "X86", &["x86", "i386", "i586", "i686"], &["x86"]),
    target("AArch64", "AArch64", &["aarch64", "arm64"], &["aarch64"]),
    target("ARM", "ARM", &["arm", "thumb"], &["arm"]),
    target("RISC-V", "RISCV", &["riscv"], &["riscv"]),
    target("AMDGPU", "AMDGPU", &["amdgcn", "r600"], &["amdgcn", "r600"]),
    target("NVPTX", "NVPTX", &["nvptx"], &["nvvm"]),
    target("WebAssembly", "WebAssembly", &["wasm"], &["wasm"]),
    target("PowerPC", "PPC", &["powerpc", "ppc"], &["ppc"]),
    target("SystemZ", "SystemZ", &["s390", "systemz"], &["s390"]),
    target("Mips", "Mips", &["mips"], &["mips"]),
    target("LoongArch", "LoongArch", &["loongarch"], &["loongarch"]),
    target("Hexagon", "Hexagon", &["hexagon"], &["hexagon"]),
    target("BPF", "BPF", &["bpf"], &["bpf", "preserve"]),
    target("AVR", "AVR", &["avr"], &[]),
    target("MSP430", "MSP430", &["msp430"], &[]),
    target("SPARC", "Sparc", &["sparc"], &[]),
    target("Xtensa", "Xtensa", &["xtensa"], &[]),
    target("M68k", "M68k", &["m68k"], &[]),
    target("VE", "VE", &["ve-"], &["ve"]),
    target("XCore", "XCore", &["xcore"], &["xcore"]),
];

/// `X86 DAG->DAG Instruction Selection`
pub(super) fn of_pass(pass: &str) -> Option<&'static Target> {
    let word = pass.split(' ').next()?;
    let is_named = |target: &&Target| {
        word.eq_ignore_ascii_case(target.name) || word.eq_ignore_ascii_case(target.prefix)
    };
    TARGETS.iter().find(is_named)
}

/// `riscv64-unknown-elf`
pub(super) fn of_triple(triple: &str) -> Option<&'static Target> {
    TARGETS.iter().find(|target| target.triples.iter().any(|start| triple.starts_with(start)))
}

/// `X86ISD::CALL`
pub(super) fn of_opcode(name: &str) -> Option<&'static Target> {
    let (prefix, _) = name.split_once("ISD::")?;
    TARGETS.iter().find(|target| target.prefix == prefix)
}

/// `llvm.x86.aesni.aesenc`
pub(super) fn of_intrinsic(name: &str) -> Option<&'static Target> {
    let word = name.split('.').nth(1)?;
    TARGETS.iter().find(|target| target.intrinsics.contains(&word))
}

/// A line with a file or a class of one back end: `X86ISelLowering.cpp`, `ARMTargetLowering::`.
pub(super) fn of_source(line: &str) -> Option<&'static Target> {
    const ENDS: [&str; 6] =
        ["ISel", "TargetLowering", "DAGToDAG", "InstrInfo", "FrameLowering", "RegisterInfo"];
    line.split(|letter: char| !letter.is_ascii_alphanumeric()).find_map(|word| {
        TARGETS.iter().find(|target| {
            let rest = word.strip_prefix(target.prefix);
            rest.is_some_and(|rest| ENDS.iter().any(|end| rest.starts_with(end)))
        })
    })
}
