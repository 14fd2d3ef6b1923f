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

static TARGETS: [Target; 19] = [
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
    target("BPF", "BPF", &["bpf"], &["bpf"]),
    target("AVR", "AVR", &["avr"], &[]),
    target("MSP430", "MSP430", &["msp430"], &[]),
    target("SPARC", "Sparc", &["sparc"], &[]),
    target("Xtensa", "Xtensa", &["xtensa"], &[]),
    target("M68k", "M68k", &["m68k"], &[]),
    target("XCore", "XCore", &["xcore"], &["xcore"]),
];

/// `X86 DAG->DAG Instruction Selection`
pub(super) fn of_pass(pass: &str) -> Option<&'static Target> {
    let word = pass.split(' ').next()?;
    TARGETS
        .iter()
        .find(|it| [it.name, it.prefix].iter().any(|name| name.eq_ignore_ascii_case(word)))
}

/// `llc -mtriple=riscv64 …`, `clang -target bpf …`
pub(super) fn of_command(command: &str) -> Option<&'static Target> {
    let words: Vec<&str> = command.split([' ', '=']).collect();
    let is_option = |word: &str| {
        ["mtriple", "triple", "target", "march"].contains(&word.trim_start_matches('-'))
    };
    let mut values = words.windows(2).filter(|pair| is_option(pair[0])).map(|pair| pair[1]);
    values.find_map(|value| {
        TARGETS.iter().find(|it| it.triples.iter().any(|start| value.starts_with(start)))
    })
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

/// The feature that a family of intrinsics or of target nodes is named for.
pub(super) fn feature_for(name: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const FAMILIES: &[(&str, &str)] = &[
        ("llvm.x86.aesni.", "aes"), ("llvm.x86.pclmulqdq", "pclmul"), ("llvm.x86.sse3.", "sse3"),
        ("llvm.x86.ssse3.", "ssse3"), ("llvm.x86.sse41.", "sse4.1"), ("llvm.x86.sse42.", "sse4.2"),
        ("llvm.x86.sse4a.", "sse4a"), ("llvm.x86.avx.", "avx"), ("llvm.x86.avx2.", "avx2"),
        ("llvm.x86.fma.", "fma"), ("llvm.x86.sha1", "sha"), ("llvm.x86.sha256", "sha"),
        ("llvm.x86.xop.", "xop"), ("llvm.x86.vgf2p8", "gfni"), ("llvm.x86.vcvtps2ph", "f16c"),
        ("llvm.x86.bmi.pdep", "bmi2"), ("llvm.x86.bmi.pext", "bmi2"), ("llvm.x86.bmi.bzhi", "bmi2"),
        ("X86ISD::PDEP", "bmi2"), ("X86ISD::PEXT", "bmi2"), ("X86ISD::RDRAND", "rdrnd"),
        ("X86ISD::RDSEED", "rdseed"), ("X86ISD::PSHUFB", "ssse3"), ("X86ISD::FHADD", "sse3"),
        ("llvm.aarch64.crc32", "crc"), ("llvm.aarch64.crypto.aes", "aes"),
        ("llvm.aarch64.crypto.sha1", "sha2"), ("llvm.aarch64.crypto.sha256", "sha2"),
        ("llvm.aarch64.crypto.sha512", "sha3"), ("AArch64ISD::SDOT", "dotprod"),
        ("AArch64ISD::UDOT", "dotprod"), ("llvm.arm.crc32", "crc"), ("RISCVISD::CLMUL", "zbc"),
        ("RISCVISD::ORC_B", "zbb"), ("llvm.riscv.aes32e", "zkne"), ("llvm.riscv.aes64e", "zkne"),
        ("llvm.ppc.altivec.crypto.", "crypto"), ("llvm.wasm.relaxed.", "relaxed-simd"),
    ];
    FAMILIES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, feature)| *feature)
}
