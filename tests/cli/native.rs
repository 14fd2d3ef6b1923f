//! The evaluator, judged by this CPU. LLVM runs generated functions, and each dump of them before
//! selection must give the same results. That tests x86's own nodes too.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use selection_dag::{Dump, DumpKind, Evaluator, Opcode, Phase, Reader};

/// Each gives other nodes of x86.
const CPUS: [&str; 3] = ["x86-64", "x86-64-v2", "x86-64-v3"];

/// Each must have taken part in a result that was compared: one or more of each group of opcodes.
const OPCODES: &str = "add mul sdiv urem mulhu umul_lohi saddo umulo uaddo_carry saddsat ushlsat
    avgflooru abs shl sra rotl fshl ctpop ctlz cttz bswap bitreverse setcc select vselect smax
    sign_extend_inreg any_extend build_pair extract_element BUILD_VECTOR vector_shuffle bitcast
    extract_vector_elt insert_vector_elt vecreduce_add fadd fdiv fma fsqrt ffloor fp_round
    fp_to_sint_sat uint_to_fp load store brcond X86ISD::CALL X86ISD::BRCOND X86ISD::CMOV
    X86ISD::SETCC X86ISD::SUB X86ISD::ADC X86ISD::SBB X86ISD::BSR X86ISD::FCMP X86ISD::PSHUFD
    X86ISD::PCMPGT X86ISD::MOVMSK";

#[derive(Default)]
struct Tally {
    compared: usize,
    unknown: usize,
    wrong: Vec<String>,
    opcodes: BTreeSet<String>,
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn module(seed: u64, calls: &str) -> String {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/programs.py");
    let options = ["--functions", "200", "--fp80", "--calls", calls];
    stdout_of(Command::new(script).arg(seed.to_string()).args(options))
}

/// The generated functions call one function, which gives 42. What a library's gives is an input.
fn calls_the_library(dump: &Dump) -> bool {
    let symbols = [Opcode::EXTERNAL_SYMBOL, Opcode::TARGET_EXTERNAL_SYMBOL];
    dump.dag().nodes().any(|node| symbols.contains(&node.opcode()))
}

/// `None` if it is unknown. A function that branches gives 1 in the block `yes`, which comes next.
fn result(dump: &Dump, arguments: &[u64]) -> Option<u64> {
    let mut evaluator = Evaluator::new().triple("x86_64").unwrap().set("$rax@1=42").unwrap();
    for (number, argument) in arguments.iter().enumerate() {
        evaluator = evaluator.set(&format!("%{number}={argument}")).unwrap();
    }
    let evaluation = evaluator.evaluate(dump.dag());
    let text = evaluation.to_string();
    // LLVM loads a `v4i1` from a byte whose other bits are set, which the evaluator does not define.
    if let Some(node) = evaluation.undefined_behavior() {
        assert_eq!(dump.dag().at(node).opcode(), Opcode::LOAD, "{text}");
        return None;
    }
    if text.contains("BasicBlock") {
        let goes_to_no = text.lines().any(|line| line.contains("<no ") && line.ends_with("taken"));
        return (!text.contains("unknown")).then_some(u64::from(!goes_to_no));
    }
    let (_, value) =
        evaluation.registers().filter(|(name, _)| name.to_string() == "$rax").last()?;
    u64::from_str_radix(value.to_string().strip_prefix("0x")?, 16).ok()
}

fn judge(seed: u64, cpu: &str, tally: &mut Tally) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("p.ll");
    std::fs::write(&path, module(seed, "8")).unwrap();
    let native = stdout_of(Command::new("lli-22").arg(format!("-mcpu={cpu}")).arg(&path));

    let mut log = crate::command(&format!("log - --install --llvm 22 --cpu {cpu}"));
    let log = crate::run(log.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")), module(seed, "0"));
    assert_eq!(log.status, 0, "{}", log.err);
    for dump in Reader::new(log.out.as_bytes()).map(Result::unwrap) {
        let is_entry = dump.kind() == DumpKind::Dump
            && dump.title().is_some_and(|title| title.to_string().contains("%bb.0 "));
        if !is_entry || dump.phase() == Some(&Phase::SELECTED) || calls_the_library(&dump) {
            continue;
        }
        let name = format!("{} ", dump.function().unwrap());
        for line in native.lines().filter_map(|line| line.strip_prefix(&name)) {
            let mut numbers: Vec<u64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            let expected = numbers.pop().unwrap();
            match result(&dump, &numbers) {
                None => tally.unknown += 1,
                Some(found) if found == expected => {
                    tally.compared += 1;
                    tally.opcodes.extend(dump.dag().nodes().map(|node| node.name().to_owned()));
                }
                Some(found) => tally.wrong.push(format!(
                    "seed {seed}, {cpu}, {name}{}: {numbers:x?} give {expected:#x}, not {found:#x}",
                    dump.phase().unwrap()
                )),
            }
        }
    }
}

#[test]
#[ignore = "needs lli-22, pip, and a CPU with AVX2"]
fn each_dump_gives_what_the_cpu_gives() {
    let first: u64 = std::env::var("SDAG_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut tally = Tally::default();
    for (seed, cpu) in (first..first + 3).zip(CPUS.iter().cycle()) {
        judge(seed, cpu, &mut tally);
    }
    println!("{} results compared, {} unknown", tally.compared, tally.unknown);
    assert!(tally.wrong.is_empty(), "{}", tally.wrong.join("\n"));
    assert!(tally.unknown < tally.compared / 10);
    let missing = OPCODES.split_whitespace().filter(|opcode| !tally.opcodes.contains(*opcode));
    assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
}
