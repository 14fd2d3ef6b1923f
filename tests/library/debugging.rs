//! Dumps on request: `SDAG_DEBUG`, `Debug`, and comparing two DAGs in a test.

use std::process::Command;

use selection_dag::*;

use crate::{parse, read, t};

const SUM: &str = "t30: i32 = add t7, Constant:i32<1>";

#[test]
#[ignore = "`the_environment_chooses_the_functions_to_log` runs it in a process of its own"]
fn log_two_functions() {
    for function in ["f", "fg"] {
        let (dag, mut log) = (parse(SUM), PhaseLog::from_env(function, 0, "entry").triple("mips"));
        log.phase(Phase::INITIAL, &dag).unwrap();
        log.replacing_by("same", &dag, dag.root(), dag.root()).unwrap();
        log.rule("same", 30, 30).unwrap();
        assert_eq!(log.rule("bad", "not an id", 30).is_err(), log.is_on());
    }
}

#[test]
fn the_environment_chooses_the_functions_to_log() {
    let logged = |wanted: Option<&str>| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "log_two_functions"]).env_remove("SDAG_DEBUG");
        let run = command.envs(wanted.map(|names| ("SDAG_DEBUG", names))).output().unwrap();
        assert!(run.status.success(), "{run:?}");
        let dumps = read(&run.stderr);
        assert_eq!(run.stderr.is_empty(), dumps.is_empty());
        dumps.iter().filter_map(Dump::function).collect::<Vec<_>>().join(" ")
    };
    let settings = [None, Some(""), Some("g"), Some("fg"), Some("x, f"), Some("all")];
    assert_eq!(settings.map(logged), ["", "", "", "fg", "f", "f fg"]);
}

#[test]
fn a_triple_comes_once_before_the_first_dump() {
    let write = |mut log: PhaseLog<&mut Vec<u8>>| {
        log.phase(Phase::INITIAL, &Dag::new())
            .and(log.phase(Phase::SELECTED, &Dag::new()))
            .unwrap();
    };
    let (mut plain, mut named) = (Vec::new(), Vec::new());
    write(PhaseLog::new(&mut plain, "f", 0, "entry"));
    write(PhaseLog::new(&mut named, "f", 0, "entry").triple("riscv32"));
    assert_eq!(named, [b"Target: riscv32\n", &plain[..]].concat());
    assert_eq!(read(named).len(), 2);
}

#[test]
fn debug_reads_as_the_dump_does_or_is_plainly_something_else() {
    let mut dag = parse(SUM);
    let sum = t(&dag, 30);
    assert_eq!(format!("{dag:#?}"), format!("SelectionDAG has 3 nodes:\n  {SUM}"));
    assert_eq!(format!("{:?}", dag.at(sum)), SUM);
    assert_eq!(format!("{sum:?}"), "NodeId(persistent_id: 1).value(0)");
    assert_eq!(format!("{:?}", Opcode::ADD), "Opcode(add)");
    assert!(format!("{:?}", dag.target_opcode("RET")).starts_with("Opcode(<a declared name"));
}

#[test]
fn two_dags_are_equal_whatever_their_ids_and_however_they_are_held() {
    let (dag, mut other) = (parse(SUM), parse(&SUM.replace("t30", "t9")));
    assert_dag_eq!(dag, other);
    assert_dag_eq!(&dag, &other);
    assert_dag_eq!(dag, other.dump_on_panic());
    assert_dag_eq!(dag, String::from(SUM));
}

#[test]
#[should_panic(expected = "- t1: i32 = sub t0, Constant:i32<1>\n+ t1: i32 = add")]
fn two_dags_that_differ_fail_with_a_diff() {
    assert_dag_eq!(parse(SUM), parse(&SUM.replace("add", "sub")));
}
