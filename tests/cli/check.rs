//! `sdag eval` and `sdag check`.

use serde_json::Value;

use crate::support::fixture;
use crate::{output, pipe, sdag, transcript};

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

/// The phase and the culprit's opcode of each difference.
fn differences(file: &str, llvm: &str, triple: &str, options: &str) -> Vec<[String; 2]> {
    let log =
        format!("log miscompiles/{file} --install --rewrites --llvm {llvm} --triple {triple}");
    let log =
        crate::run(crate::command(&log).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")), "");
    assert_eq!(log.status, 0, "{}", log.err);
    let checks =
        objects(&pipe(&format!("check --format json --triple {triple} {options}"), log.out).out);
    assert!(!checks.is_empty(), "{file}");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let differing = checks.iter().filter(|check| check["verdict"] == "differs");
    differing.map(|check| [text(&check["phase"]), text(&check["culprit"]["opcode"])]).collect()
}

#[test]
#[ignore = "needs pip, and fetches llvmlite"]
fn real_miscompiles_are_found_until_they_were_fixed() {
    for row in fixture("miscompiles/expected.tsv").lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let [file, llvm, triple, fixed_in, phase, opcode, needs, _] = cells[..] else {
            panic!("{row}")
        };
        let mut found = differences(file, llvm, triple, "");
        if found.is_empty() && needs == "poison" {
            found = differences(file, llvm, triple, "--poison");
        }
        assert_eq!(found.first(), Some(&[phase, opcode].map(String::from)), "{file}");
        if fixed_in != "-" {
            assert_eq!(differences(file, fixed_in, triple, "").first(), None, "{file}");
        }
    }
}
