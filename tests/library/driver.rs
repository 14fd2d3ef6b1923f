//! The combiner's worklist, its log and its errors, and the patterns that rules are written in.

use selection_dag::*;

use crate::{parse, read};

const I32: ValueType = ValueType::I32;
const X: &str = "t1: i32,ch = CopyFromReg t0, Register:i32 %0\n";

#[test]
fn a_node_that_loses_a_use_is_tried_again() {
    let mut dag = parse(&format!(
        "{X}t2: i32 = ctpop t1\nt3: i32 = abs t2\nt4: i32 = mul t2, Constant:i32<0>\nt5: i32 = or t3, t4"
    ));
    let steps = Combiner::new()
        .rule("only user", "(abs ctpop:$count)", |dag, found| {
            Some(found["count"]).filter(|count| dag.at(*count).use_count() == 1)
        })
        .rule("times zero", "(mul _, 0)", |dag, _| Some(dag.constant(0, I32)))
        .rule("or zero", "(or 0, $x)", |_, found| found.get("x"))
        .run(&mut dag);
    assert_eq!(steps, Ok(3));
    assert_dag_eq!(dag, &format!("{X}t2: i32 = ctpop t1"));
}

#[test]
fn a_loop_names_its_rules_and_no_others() {
    let mut dag = parse(&format!("{X}t2: i32 = add t1, t1\nt3: i32 = freeze t2"));
    let error = Combiner::new()
        .rule("idle", "freeze", |_, _| None)
        .rule("to shift", "(add $x, $x)", |dag, found| {
            let one = dag.constant(1, I32);
            Some(dag.node(Opcode::SHL, I32, [found["x"], one]))
        })
        .rule("to sum", "(shl $x, 1)", |dag, found| {
            Some(dag.node(Opcode::ADD, I32, [found["x"]; 2]))
        })
        .run(&mut dag)
        .unwrap_err();
    assert_eq!(error.rules(), ["to shift", "to sum"]);
    assert_eq!(dag.verify(), Ok(()));
}

#[test]
fn a_bad_rule_is_an_error_with_its_name() {
    let run = |pattern| {
        let mut dag = parse(&format!("{X}t2: i32 = add t1, t1"));
        let narrow = |dag: &mut Dag, _: &Captures<'_>| Some(dag.constant(0, ValueType::I8));
        Combiner::new().rule("mine", pattern, narrow).run(&mut dag).unwrap_err().to_string()
    };
    snapshot!("combiner_errors", ["(add _", "(ad _, _)", "(zext _)", "add"].map(run).join("\n"));
}

#[test]
fn an_inner_node_is_credited_to_the_rule_that_made_it() {
    let (mut dag, mut text) = (parse(&format!("{X}t2: i32 = mul t1, Constant:i32<2>")), Vec::new());
    let mut log = PhaseLog::new(&mut text, "f", 0, "entry");
    log.phase(Phase::INITIAL, &dag).unwrap();
    Combiner::new()
        .rule("expand", "(mul $x, 2)", |dag, found| {
            let sum = dag.node(Opcode::ADD, I32, [found["x"]; 2]);
            Some(dag.node(Opcode::FREEZE, I32, [sum]))
        })
        .rule("unwrap", "(freeze $x)", |_, found| found.get("x"))
        .log(&mut log)
        .run(&mut dag)
        .unwrap();
    log.phase(Phase::OPTIMIZED_LOWERED, &dag).unwrap();

    let history = History::group(read(text).into_iter().map(Ok::<_, ()>)).next().unwrap().unwrap();
    let trace = history.trace(dag.at(dag.root()).label().unwrap()).unwrap();
    let origin = trace.origins().iter().find(|step| step.kind() == StepKind::Origin).unwrap();
    assert!(origin.is_logged() && origin.text().contains("= mul "), "{trace}");
}

#[test]
fn a_commutative_pattern_matches_either_order_of_such_nodes_only() {
    let matches = |pattern: &Pattern, line: &str| {
        let dag = parse(&format!("{X}t2: i32 = {line} Constant:i32<1>, t1"));
        pattern.captures(dag.at(dag.root())).is_some()
    };
    let [add, sub] = ["(add _, 1)", "(sub _, 1)"].map(|text| text.parse::<Pattern>().unwrap());
    assert!(!matches(&add, "add"));
    assert!(matches(&add.commutative(), "add"));
    assert!(!matches(&sub.commutative(), "sub"));
}

#[test]
fn a_misspelt_opcode_in_a_dag_is_an_error_if_asked_for() {
    assert!(parse(&format!("{X}t2: i32 = MyISD::AD t1, t1")).check_opcodes().is_ok());
    let error = parse(&format!("{X}t2: i32 = ctpo t1")).check_opcodes().unwrap_err();
    assert!(error.to_string().contains("ctpop"), "{error}");
}

#[test]
fn a_constant_is_no_vector() {
    assert!(parse("t1: i32 = Constant<3>").verify().is_ok());
    assert!(parse("t1: v4i32 = Constant<3>").verify().is_err());
}
