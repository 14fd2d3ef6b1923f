//! `sdag eval` and `sdag check`.

use serde_json::Value;

use crate::support::fixture;
use crate::{Run, command, output, pipe, run, sdag, transcript};

const LOG: &str = "miscompiles/wide_gap.log";

fn objects(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn eval_and_check() {
    snapshot!(
        "cli_check",
        transcript(&[
            "eval miscompiles/wide_gap.log --phase optimized-lowered --set %0=9 --set %1=0 --set %2=4",
            "eval miscompiles/wide_gap.log --index 0 --set %0=ten",
            "eval miscompiles/wide_gap.log --index 0 --triple z80",
            "check miscompiles/wide_gap.log --phase type-legalized --format json",
            "check logs/bytes.log",
            "check crashes/llvm22-release.txt",
            "find zext logs/bytes.log",
        ])
    );
}

#[test]
fn the_command_of_a_report_shows_both_results() {
    let report = sdag(&format!("check {LOG}"));
    assert_eq!(report.status, 1);
    let command = report.out.lines().find_map(|line| line.trim().strip_prefix("sdag ")).unwrap();
    let found =
        &objects(&sdag(&format!("check {LOG} --format json --index 2")).out)[0]["outputs"][0];
    for (index, side) in [("--index 1", "old"), ("--index 2", "new")] {
        let values = output(&command.replace('\'', "").replace("--index 2", index), "");
        let [register, value] = ["output", side].map(|key| found[key].as_str().unwrap());
        assert!(values.contains(&format!("{register} = {value}\n")), "{values}");
    }
}

#[test]
fn a_pasted_log_gives_the_same_answer() {
    let check = |log: String| pipe("check --seed 7", log).out;
    assert_eq!(check(fixture(LOG).replace('\n', "\r\n")), check(fixture(LOG)));
}

/// A command that may fetch an LLVM, into a folder that all tests share.
pub(crate) fn with_llvm(args: &str, input: impl AsRef<[u8]>) -> Run {
    run(command(args).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")), input)
}

/// The rows of a table of fixtures, with nothing for a `-`.
fn rows<const N: usize>(table: &str) -> Vec<[String; N]> {
    let cell = |text: &str| if text == "-" { String::new() } else { text.into() };
    let row = |line: &str| Vec::from_iter(line.split('\t').map(cell)).try_into().unwrap();
    fixture(table).lines().skip(1).map(row).collect()
}

fn assert_verdicts(extension: &str) {
    let cases = rows::<5>("verdicts/expected.tsv")
        .into_iter()
        .filter(|[file, ..]| file.ends_with(extension));
    let statuses = cases.map(|[file, log_options, check_options, statuses, why]| {
        let install = if extension == ".ll" { "--install --llvm 22" } else { "" };
        let run = with_llvm(
            &format!("check verdicts/{file} {install} {log_options} {check_options}"),
            "",
        );
        assert!(statuses.contains(&run.status.to_string()), "{file}: {why}\n{run}");
    });
    assert!(statuses.count() > 5);
}

#[test]
fn each_log_gets_its_verdict() {
    assert_verdicts(".log");
}

#[test]
#[ignore = "needs pip, and fetches llvmlite"]
fn each_module_gets_its_verdict() {
    assert_verdicts(".ll");
}

#[test]
fn no_cut_of_a_correct_log_blames_llvm() {
    let log = fixture("rewrites/add128.log");
    let last_dump = log.rfind("Selected selection DAG").unwrap();
    for end in (0..last_dump).step_by(307) {
        let run = pipe("check", &log[..end]);
        assert!([2, 3].contains(&run.status), "cut at {end}: {run}");
    }
}

#[test]
fn poison_can_be_ignored_and_an_input_can_be_given() {
    assert_eq!(sdag("check verdicts/freeze-dropped.log --poison=ignore").status, 0);
    let given = sdag(&format!("check {LOG} --set %0=9 --set %1=0 --set %2=4"));
    assert!(given.status == 1 && given.out.contains("%0 = 0x9;  %1 = 0x0;  %2 = 0x4"), "{given}");
}

#[test]
fn a_triple_that_the_log_contradicts_is_an_error() {
    let run = sdag(&format!("check {LOG} --triple aarch64"));
    assert!(run.status == 2 && run.err.contains("X86ISD::"), "{run}");
    for triple in
        ["thumbv7", "arm64e", "armebv7", "mips64el", "amdgcn", "nvptx64", "wasm32", "s390x"]
    {
        assert_eq!(
            sdag(&format!("eval text/ldexp-f80.txt --triple {triple}")).status,
            0,
            "{triple}"
        );
    }
}

#[test]
fn floats_round_as_the_hardware_does() {
    assert!(output("eval text/ldexp-f80.txt", "").contains("Constant:i32<-16446>   ; 0x1\n"));
    assert!(output("eval text/riscv-fround.txt", "").contains("; 0x4000000000000000\n"));
}

#[test]
fn a_file_gives_meanings_and_a_bad_line_is_named() {
    let log = "Initial selection DAG: %bb.0 'f:'
t1: i32,ch = CopyFromReg t0, Register:i32 %0
t2: i32 = mul t1, Constant:i32<8>
t3: ch = CopyToReg t0, Register:i32 %1, t2
Optimized lowered selection DAG: %bb.0 'f:'
t1: i32,ch = CopyFromReg t0, Register:i32 %0
t4: i32 = MyISD::SCALE t1, Constant:i32<3>
t3: ch = CopyToReg t0, Register:i32 %1, t4\n";
    let open = pipe("check", log);
    assert!(
        open.status == 3
            && open.out.contains("t4: i32 = MyISD::SCALE")
            && open.out.contains("--meanings"),
        "{open}"
    );
    let folder = tempfile::tempdir().unwrap();
    let with = |command: &str, template: &str| {
        let path = folder.path().join("my.meanings");
        std::fs::write(&path, format!("# Mine\n(MyISD::SCALE $a, $b) = {template}\n")).unwrap();
        pipe(&format!("{command} --meanings {}", path.display()), log)
    };
    assert_eq!(with("check", "(shl $a, $b)").status, 0);
    assert_eq!(with("check", "(srl $a, $b)").status, 1);
    assert!(with("eval --index 1 --set %0=5", "(shl $a, $b)").out.contains("%1 = 0x28"));
    let utf16 = "\u{feff}(MyISD::SCALE $a, $b) = (shl $a, $b)\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    for saved in [utf16.collect(), b"(MyISD::SCALE $a, $b) = (shl $a, $b) # caf\xe9\n".to_vec()] {
        let path = folder.path().join("saved.meanings");
        std::fs::write(&path, saved).unwrap();
        assert_eq!(pipe(&format!("check --meanings {}", path.display()), log).status, 0);
    }
    for command in ["check", "eval", "trace --node t2", "view -o -"] {
        let bad = with(command, "(shl $a, $c)");
        assert!(
            bad.status == 2 && bad.err.contains("my.meanings: line 2") && bad.err.contains("$c"),
            "{bad}"
        );
    }
}

#[test]
#[ignore = "needs pip, and fetches llvmlite"]
fn real_miscompiles_are_found_until_they_were_fixed() {
    for [file, llvm, triple, options, fixed_in, phase, opcode, _] in
        rows("miscompiles/expected.tsv")
    {
        let meanings =
            if triple.starts_with("wasm") { "--meanings ../../docs/wasm.meanings" } else { "" };
        let first_fault = |llvm: &str| {
            let args = format!(
                "check miscompiles/{file} --install --llvm {llvm} --triple {triple} --format json {meanings} {options}"
            );
            let checks = objects(&with_llvm(&args, "").out);
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let fault = checks.iter().find(|check| check["verdict"] == "differs");
            fault.map_or(Default::default(), |check| {
                [text(&check["phase"]), text(&check["culprit"]["opcode"])]
            })
        };
        assert_eq!(first_fault(&llvm), [phase, opcode], "{file}");
        if !fixed_in.is_empty() {
            assert_eq!(first_fault(&fixed_in), [""; 2], "{file}");
        }
    }
}

#[test]
#[ignore = "needs pip, and fetches llvmlite"]
fn where_all_pairs_hold_it_says_what_is_left() {
    let run = with_llvm("check miscompiles/odd_struct.ll --install --llvm 22 --triple x86_64", "");
    assert!(run.status == 0 && run.out.contains("-print-isel-input"), "{run}");
    let run = with_llvm(
        "check miscompiles/flag_merge.ll --install --llvm 14 --triple aarch64 -- -global-isel",
        "",
    );
    assert!(run.status == 2 && run.err.contains("-global-isel=0"), "{run}");
}

#[test]
#[ignore = "needs llvm-reduce-22 and pip, and fetches llvmlite"]
fn a_report_has_a_smaller_module_with_the_same_fault() {
    let folder = tempfile::tempdir().unwrap();
    let (module, report) = (folder.path().join("big.ll"), folder.path().join("report"));
    let bystander = "define i32 @bystander(i32 %x) {\n  ret i32 %x\n}\n";
    std::fs::write(&module, fixture("miscompiles/wide_gap.ll") + bystander).unwrap();
    let options = "--install --llvm 22 --triple x86_64";
    let run = with_llvm(
        &format!("check {} {options} --report {}", module.display(), report.display()),
        "",
    );
    assert_eq!(run.status, 1, "{run}");
    let [ir, text] =
        ["bug.ll", "report.md"].map(|name| std::fs::read_to_string(report.join(name)).unwrap());
    assert!(
        !ir.contains("bystander") && text.contains("abdu") && text.contains(", and is 0x"),
        "{ir}{text}"
    );
    assert_eq!(with_llvm(&format!("check - {options}"), ir).status, 1);
}

#[test]
fn a_header_that_counts_too_few_nodes_hides_no_fault() {
    assert_eq!(sdag("check text/wide-vectors.log").status, 1);
}
