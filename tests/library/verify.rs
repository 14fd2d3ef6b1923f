use selection_dag::*;

use crate::support::samples;
use crate::{modern, parse, read, t};

const SOUND: &str = "
    t1: i32 = freeze undef:i32
    t2: i32 = abs t1
    t3: i32 = ctpop t1
    t4: i32 = add t2, t3";

#[track_caller]
fn check(name: &str, kind: FaultKind, dag: &Dag) {
    let faults = dag.verify().unwrap_err();
    assert!(faults.iter().any(|fault| fault.kind() == kind), "{faults}");
    snapshot!(format!("fault_{name}"), faults);
}

fn edited(number: u64, edit: impl FnOnce(Edit<'_>, [Value; 5])) -> Dag {
    let mut dag = parse(SOUND);
    let values = [1, 1, 2, 3, 4].map(|number| t(&dag, number));
    edit(dag.edit_unchecked(t(&dag, number)), values);
    dag
}

#[test]
fn faults_of_the_cse_table() {
    check(
        "cse_missing",
        FaultKind::CseMissing,
        &edited(2, |mut it, _| _ = it.set_opcode(Opcode::BSWAP)),
    );
    check(
        "cse_duplicate",
        FaultKind::CseDuplicate,
        &edited(2, |mut it, _| _ = it.set_opcode(Opcode::CTPOP)),
    );
    check("cse_stray", FaultKind::CseStray, &edited(4, |it, _| it.remove()));
}

#[test]
fn faults_of_structure() {
    let rebuilt = |mut dag: Dag| {
        dag.rebuild_cse();
        dag
    };
    check("cycle", FaultKind::Cycle, &rebuilt(edited(1, |mut it, t| _ = it.set_operand(0, t[4]))));
    check("dead_operand", FaultKind::DeadOperand, &rebuilt(edited(2, |it, _| it.remove())));
    check("null_operand", FaultKind::DeadOperand, &parse("t1: i32 = abs <null>"));
    check(
        "no_such_result",
        FaultKind::NoSuchResult,
        &parse("t1: i32 = abs t0\nt2: i32 = abs t1:1"),
    );
    let glue = "t1: i32,glue = addc t0, t0\nt2: i32 = ADE t1:1\nt3: i32 = SBE t1:1, t2";
    check("shared_glue", FaultKind::SharedGlue, &parse(glue));
}

#[test]
fn faults_of_types() {
    let cases = [
        ("chain_as_value", FaultKind::ChainAsValue, "t0: ch = EntryToken\nt1: i32 = abs t0"),
        (
            "value_as_chain",
            FaultKind::ValueAsChain,
            "t1: i32 = abs t0\nt2: ch = TokenFactor t0, t1",
        ),
        ("operand_count", FaultKind::OperandCount, "t1: i32 = add t0"),
        (
            "type_mismatch",
            FaultKind::TypeMismatch,
            "t1: i64 = abs t0\nt2: i32 = add Constant:i32<1>, t1",
        ),
        ("extension", FaultKind::Extension, "t1: i32 = abs t0\nt2: i32 = sign_extend t1"),
        ("truncation", FaultKind::Truncation, "t1: i32 = abs t0\nt2: i64 = truncate t1"),
        ("load_width", FaultKind::MemoryWidth, "t2: i32,ch = load<(load (s8))> t0, t1, undef:i64"),
        (
            "store_width",
            FaultKind::MemoryWidth,
            "t2: ch = store<(store (s32)), trunc to i32> t0, undef:i8, t1, undef:i64",
        ),
    ];
    for (name, kind, text) in cases {
        check(name, kind, &parse(text));
    }
}

#[test]
fn every_fault_prints_under_its_line() {
    let dag = parse("t1: i64 = abs t0, t0\nt2: i32 = add t1, t1\nt3: i8 = zero_extend t2");
    let faults = dag.verify().unwrap_err();
    snapshot!("faults_under_lines", modern(dag.display()).faults(&faults));
}

#[test]
fn what_llvm_prints_has_no_fault() {
    for (name, log) in samples("logs").into_iter().chain(samples("crashes")) {
        for dump in read(log) {
            assert_eq!(dump.dag().verify(), Ok(()), "{name}:{}", dump.line());
        }
    }
    let flags = "t1: ch = CopyToReg t0, Register:glue $nzcv, t8:1\nt2: ch = CopyToReg t1, Register:glue $nzcv, t9:1";
    assert_eq!(parse(flags).verify(), Ok(()));
}
