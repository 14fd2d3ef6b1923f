//! The evaluator, judged by this CPU and by `qemu-user`. Generated functions are compiled and run, and
//! each dump of them must give the same results. That tests the targets' nodes and instructions too.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use selection_dag::{Dump, DumpKind, Evaluator, History, Node, Opcode, Phase, Reader, ValueType};

use crate::check::with_llvm;
use crate::support::fixture_path;

struct Target {
    triple: &'static str,
    /// Each gives other nodes.
    features: &'static [&'static str],
    /// The registers that hold a result of 64 bits, the low half first.
    results: &'static [&'static str],
    /// Each must have taken part in a result that was compared: one or more of each group of opcodes.
    opcodes: &'static str,
}

#[derive(Default)]
struct Tally {
    compared: usize,
    unknown: usize,
    wrong: Vec<String>,
    opcodes: BTreeSet<String>,
}

impl Tally {
    fn count(&mut self, dump: &Dump) {
        self.compared += 1;
        self.opcodes.extend(dump.dag().nodes().map(|node| node.name().to_owned()));
    }
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Whether the function goes on in a library, or in blocks that LLVM has added, as for a division.
fn goes_elsewhere(dump: &Dump) -> bool {
    let is_own =
        |node: Node<'_>| ["<yes ", "<no "].iter().any(|name| node.to_string().contains(name));
    dump.dag().nodes().any(|node| match node.opcode() {
        Opcode::EXTERNAL_SYMBOL | Opcode::TARGET_EXTERNAL_SYMBOL => true,
        Opcode::BASIC_BLOCK => !is_own(node),
        _ => false,
    })
}

fn has_float_lanes(dump: &Dump) -> bool {
    let mut types = dump.dag().nodes().flat_map(Node::types);
    types.any(|ty| ty.lanes().is_some() && ty.element() == ValueType::F32)
}

impl Target {
    fn is_native(&self) -> bool {
        self.triple.starts_with("x86_64")
    }

    fn module(&self, seed: u64, calls: &str) -> String {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/programs.py");
        let options = ["--functions", "200", "--calls", calls];
        stdout_of(
            Command::new(script)
                .arg(seed.to_string())
                .args(options)
                .args(self.is_native().then_some("--fp80")),
        )
    }

    /// For each call: the function's number, the arguments and the result.
    fn run(&self, module: &str, features: &str) -> Vec<Vec<u64>> {
        let folder = tempfile::tempdir().unwrap();
        let run = |line: &str| {
            let mut words = line.split_whitespace();
            stdout_of(Command::new(words.next().unwrap()).args(words).current_dir(&folder))
        };
        std::fs::write(folder.path().join("p.ll"), module).unwrap();
        let (triple, architecture) = (self.triple, self.triple.split('-').next().unwrap());
        let (text, radix) = if self.is_native() {
            (run(&format!("lli-22 -mcpu=x86-64 -mattr={features} p.ll")).replace('f', ""), 10)
        } else {
            std::fs::copy(fixture_path("runtime.c"), folder.path().join("runtime.c")).unwrap();
            run(&format!(
                "clang-22 --target={triple} -O1 -ffreestanding -fomit-frame-pointer -c runtime.c"
            ));
            run(&format!("llc-22 -mtriple={triple} -mattr={features} -filetype=obj p.ll"));
            let names = run("llvm-nm-22 --undefined-only --just-symbol-name p.o");
            let stubs = names
                .lines()
                .filter(|name| *name != "printf")
                .map(|name| format!("--defsym={name}=missing "));
            run(&format!("ld.lld-19 p.o runtime.o {}", String::from_iter(stubs)));
            let cpu = if architecture == "riscv64" { "rv64,Zfh=true" } else { "max" };
            (run(&format!("qemu-{} -cpu {cpu} a.out", architecture.trim_end_matches("v7"))), 16)
        };
        let numbers = |line: &str| {
            line.split(' ').map(|word| u64::from_str_radix(word, radix).unwrap()).collect()
        };
        text.lines().map(numbers).collect()
    }

    /// `None` if it is unknown. A call gives 42. A function that branches gives 1 in the block `yes`, which
    /// comes next.
    fn result(&self, dump: &Dump, arguments: &[u64]) -> Option<u64> {
        let (parts, bits) = (self.results.len(), 64 / self.results.len());
        let words = arguments.iter().flat_map(|whole| {
            (0..parts).map(move |part| whole << (64 - bits - part * bits) >> (64 - bits))
        });
        // Four words are in registers, and any others on the stack, where one load can take several.
        let words = words.collect::<Vec<_>>();
        let bytes = |word: &u64| (*word as u32).to_le_bytes().map(|byte| byte.to_string());
        let inputs = words.iter().enumerate().map(|(number, word)| match number {
            ..4 => format!("%{number}={word}"),
            _ => {
                let rest = words[number..].iter().flat_map(bytes).collect::<Vec<_>>();
                format!("%stack.-{}+0={}", number - 3, rest.join(","))
            }
        });
        let answers =
            self.results.iter().zip([42, 0]).map(|(name, word)| format!("{name}@1={word}"));
        let evaluator = Evaluator::new().triple(self.triple).unwrap();
        let evaluator = inputs
            .chain(answers)
            .fold(evaluator, |evaluator, input| evaluator.set(&input).unwrap());
        let evaluation = evaluator.evaluate(dump.dag());
        let text = evaluation.to_string();
        // LLVM loads a `v4i1` from a byte whose other bits are set, which the evaluator does not define.
        if let Some(node) = evaluation.undefined_behavior() {
            assert_eq!(dump.dag().at(node).opcode(), Opcode::LOAD, "{text}");
            return None;
        }
        if text.contains("BasicBlock") {
            let goes_to_no =
                text.lines().any(|line| line.contains("<no ") && line.ends_with("taken"));
            return (!text.contains("unknown")).then_some(u64::from(!goes_to_no));
        }
        let part = |(number, register): (usize, &&str)| {
            let (_, value) =
                evaluation.registers().filter(|(name, _)| name.to_string() == *register).last()?;
            Some((value.to_u128()? as u64) << (number * bits))
        };
        self.results.iter().enumerate().map(part).sum()
    }

    fn judge(&self, seed: u64, features: &str, tally: &mut Tally) {
        let calls = self.run(&self.module(seed, "8"), features);
        let log =
            format!("log - --install --llvm 22 --triple {} --features {features}", self.triple);
        let log = with_llvm(&log, self.module(seed, "0"));
        assert_eq!(log.status, 0, "{}", log.err);
        for history in History::group(Reader::new(log.out.as_bytes())).map(Result::unwrap) {
            // Only this CPU has its libraries.
            if !self.is_native() && history.dumps().iter().any(goes_elsewhere) {
                continue;
            }
            // The NEON of 32-bit ARM flushes subnormal numbers to zero, which no DAG shows.
            if self.triple.starts_with("armv7") && has_float_lanes(&history.dumps()[0]) {
                continue;
            }
            for dump in
                history.dumps().iter().filter(|dump| !dump.is_unchanged() && !goes_elsewhere(dump))
            {
                let is_entry = dump.kind() == DumpKind::Dump
                    && dump.title().unwrap().block_number() == Some(0);
                // ARM's instructions have no meanings.
                let is_known = dump.phase() != Some(&Phase::SELECTED) || self.results.len() == 1;
                let function =
                    dump.function().unwrap()[1..].parse().ok().filter(|_| is_entry && is_known);
                for call in calls.iter().filter(|call| Some(call[0]) == function) {
                    let [_, ref arguments @ .., expected] = call[..] else { panic!("{call:?}") };
                    match self.result(dump, arguments) {
                        None => tally.unknown += 1,
                        Some(found) if found == expected => tally.count(dump),
                        Some(found) => {
                            let phase = dump.phase().unwrap();
                            let place = format!("seed {seed}, {features}, f{} {phase}", call[0]);
                            let what = format!("{arguments:x?} give {expected:#x}, not {found:#x}");
                            tally.wrong.push(format!("{place}: {what}"));
                        }
                    }
                }
            }
        }
    }

    fn assert_same_results(&self) {
        let first: u64 = std::env::var("SDAG_SEED").map_or(0, |seed| seed.parse().unwrap());
        let mut tally = Tally::default();
        // LLVM 22 cannot select the modules of seeds 1 and 2 for ARM.
        for (seed, features) in (first..).step_by(3).take(3).zip(self.features.iter().cycle()) {
            self.judge(seed, features, &mut tally);
        }
        let Tally { compared, unknown, wrong, opcodes } = tally;
        println!(
            "{}: {compared} results compared, {unknown} unknown, with {} opcodes",
            self.triple,
            opcodes.len()
        );
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        assert!(unknown < compared / 10);
        let missing = self.opcodes.split_whitespace().filter(|opcode| !opcodes.contains(*opcode));
        assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
#[ignore = "needs lli-22, pip, and a CPU with AVX2"]
fn each_dump_gives_what_the_cpu_gives() {
    let opcodes = "add mul sdiv urem mulhu umul_lohi saddo umulo uaddo_carry saddsat ushlsat
        avgflooru abs shl sra rotl fshl ctpop ctlz cttz bswap bitreverse setcc select vselect smax
        sign_extend_inreg any_extend BUILD_VECTOR vector_shuffle bitcast
        extract_vector_elt insert_vector_elt fadd fdiv fma fsqrt ffloor fp_round
        fp_to_sint_sat uint_to_fp load store brcond X86ISD::CALL X86ISD::BRCOND X86ISD::CMOV
        X86ISD::SETCC X86ISD::SUB X86ISD::ADC X86ISD::SBB X86ISD::BSR X86ISD::FCMP X86ISD::PSHUFD
        X86ISD::PCMPGT X86ISD::MOVMSK LEA64r ADC64rr DIV64r SHLD64rrCL CMOV64rr PSHUFDri VPSHUFBrm";
    let features =
        &["+sse2", "+sse4.2,+popcnt", "+avx2,+bmi,+bmi2,+lzcnt,+popcnt,+fma,+f16c,+movbe"];
    Target { triple: "x86_64-linux-gnu", features, results: &["$rax"], opcodes }
        .assert_same_results();
}

#[test]
#[ignore = "needs LLVM 22, lld-19, qemu-user and pip"]
fn each_dump_for_aarch64_gives_what_qemu_gives() {
    let opcodes =
        "AArch64ISD::CSEL AArch64ISD::ADCS AArch64ISD::FCMP AArch64ISD::DUP AArch64ISD::UZP1
        UBFMXri ANDXri CSINCWr MADDXrrr EXTRXrri FCMPDrr INSvi32gpr XTNv4i16";
    Target {
        triple: "aarch64-linux-gnu",
        features: &["+neon", "+fullfp16"],
        results: &["$x0"],
        opcodes,
    }
    .assert_same_results();
}

#[test]
#[ignore = "needs LLVM 22, lld-19, qemu-user and pip"]
fn each_dump_for_riscv_gives_what_qemu_gives() {
    let opcodes = "RISCVISD::SELECT_CC RISCVISD::SLLW ADDIW SLTU MULHU DIVUW FCVT_L_D SH1ADD BEXTI";
    // QEMU 7.2 gets `ctzw` wrong, so Zbb is left out.
    let features = &["+m,+d", "+m,+d,+zba,+zbs,+zfh"];
    Target { triple: "riscv64-linux-gnu", features, results: &["$x10"], opcodes }
        .assert_same_results();
}

#[test]
#[ignore = "needs LLVM 22, lld-19, qemu-user and pip"]
fn each_dump_for_arm_gives_what_qemu_gives() {
    let opcodes =
        "ARMISD::CMOV ARMISD::ADDE ARMISD::CMPFP ARMISD::VMOVRRD ARMISD::VDUP ARMISD::VMOVIMM";
    let features = &["+neon,+vfp4,+hwdiv-arm"];
    Target { triple: "armv7-linux-gnueabihf", features, results: &["$r0", "$r1"], opcodes }
        .assert_same_results();
}
