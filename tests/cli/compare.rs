use selection_dag::{Combiner, PhaseLog};

use crate::support::fixture;
use crate::{pipe, sdag, transcript};

#[path = "../../examples/tiny_backend/backend/mod.rs"]
mod wren;

#[test]
fn two_runs_of_one_compiler_are_equal() {
    assert_ne!(fixture("logs/run-1.log"), fixture("logs/run-2.log"));
    assert_eq!(
        sdag("diff logs/run-1.log logs/run-2.log").to_string(),
        "exit 0\n--- stdout\n--- stderr\n"
    );
    assert_eq!(sdag("diff crashes/llvm19-release.txt crashes/llvm22-asserts.txt").status, 0);
}

#[test]
fn two_logs_give_changes_unpaired_dags_and_a_summary() {
    let log = sdag("print logs/bytes.log").out;
    let edited = log
        .replacen("t16: i32 = shl nuw nsw", "t16: i32 = shl nuw", 1)
        .replace("'halves:", "'words:");
    snapshot!("cli_diff", pipe("diff logs/bytes.log -", &edited));
    snapshot!(
        "cli_diff_json",
        pipe("diff logs/bytes.log - --format json --function be32", &edited)
    );
    assert_eq!(pipe("diff logs/bytes.log - --ignore-flags --function be32", &edited).status, 0);
    assert_eq!(sdag("diff - -").status, 2);
}

#[test]
fn an_ambiguous_id_lists_its_blocks() {
    snapshot!(
        "cli_trace",
        transcript(&[
            "trace logs/combines.log --node t30",
            "trace logs/combines.log --node t30 --function be32 --format json",
            "trace logs/combines.log --node t999 --function be32",
        ])
    );
}

#[test]
fn a_trace_starts_from_a_register_or_a_source_line() {
    let log = "Initial selection DAG: %bb.0 'f:'
  t2: i32,ch = CopyFromReg t0, Register:i32 %1
  t3: i32 = mul t2, t2, src/f.c:3:7
  t4: i32 = add t3, t2, lib.h:9:1 @[ src/f.c:3:2 ]
  t5: ch = CopyToReg t0, Register:i32 %5, t4, src/ff.c:3:7
";
    let starts = |start: &str| {
        let json = crate::output(&format!("trace --format json --node {start}"), log);
        let node =
            |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["node"].to_string();
        json.lines().map(node).collect::<String>().replace('"', "")
    };
    assert_eq!(
        ["%1", "%5:gr32", "f.c:3", "f.c:3:7", ":9"].map(starts),
        ["t2", "t4", "t3t4", "t3", "t4"]
    );
    assert_eq!(["./src/f.c:3:7", "/home/src/f.c:3:7"].map(starts), ["t3", "t3"]);
    for (start, status, message) in [
        ("%2", 1, "after selection"),
        ("lib/f.c:3", 1, "such as src/f.c:3:7"),
        ("f.c", 2, "f.c:12"),
    ] {
        let run = pipe(&format!("trace --node {start}"), log);
        assert!(run.status == status && run.err.contains(message), "{run}");
    }
    assert!(pipe("trace --node f.c:3", "t3: i32 = mul t2, t2").err.contains("compiled with -g"));
}

#[test]
fn an_embedders_log_is_diffed_and_traced_like_llvms() {
    let mut log = Vec::new();
    let phases = PhaseLog::new(&mut log, "scale", 0, "entry");
    wren::compile(phases, Combiner::new(), Combiner::selector()).unwrap();
    let runs = ["diff", "trace --node t16", "trace --node t11", "trace --node t18"];
    snapshot!(
        "cli_backend",
        runs.map(|args| format!("$ sdag {args}\n{}\n", pipe(args, &log))).concat()
    );
}

#[test]
fn a_loose_diff_hides_spellings_and_keeps_changes() {
    let old = "SelectionDAG has 11 nodes:
  t0: ch,glue = EntryToken
  t2: i64,ch = CopyFromReg t0, Register:i64 %4
  t4: i64,ch = CopyFromReg t0, Register:i64 %7
  t6: i64 = shl t2, Constant:i64<2>
  t7: i64 = add t6, Constant:i64<2>
  t8: i64 = sub t7, t4
  t9: i64 = or t8, Constant:i64<2>
  t10: i64 = xor t9, undef:i64
";
    let new = old
        .replace("11 nodes", "12 nodes")
        .replace("t2, Constant:i64", "t2, Constant:i8")
        .replace("undef", "poison")
        .replace("add", "add inbounds")
        .replace("%4", "%3")
        .replace("%7", "%5");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    let diff = |args, new: &str| crate::run(crate::command(args).arg(file.path()), new);
    assert_eq!(diff("diff -", &new).status, 1);
    let loose = diff("diff --loose -", &new);
    assert!(loose.status == 0 && loose.err.contains("ignoring poison"), "{loose}");
    for (from, to) in [("sub", "mul"), ("i8<2>", "i8<3>"), ("t7, t4", "t4, t7"), ("%3", "%6")] {
        assert_eq!(diff("diff --loose -", &new.replace(from, to)).status, 1, "{from}");
    }
}

#[test]
fn branches_to_blocks_without_names_are_told_apart() {
    let run = crate::sdag("diff branches/a.log branches/b.log --phase initial");
    assert_eq!((run.status, run.out.matches("   (to %bb.").count()), (1, 4), "{run}");
    // Another run has other addresses, in any order.
    let again = crate::support::fixture("branches/a.log").replace("22aea8", "33ffa8");
    assert_eq!(crate::pipe("diff branches/a.log -", &again).status, 0);
    let without_code = again.split("# Machine code").next().unwrap();
    assert_eq!(crate::pipe("diff branches/a.log -", without_code).status, 0);
}
