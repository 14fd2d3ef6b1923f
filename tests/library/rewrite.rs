use selection_dag::*;

use crate::{parse, t};

const I32: ValueType = ValueType::I32;

const TWINS: &str = "
    t1: i32 = freeze Constant:i32<1>
    t2: i32 = freeze Constant:i32<2>
    t3: i32 = add nuw nsw t1, t1
    t4: i32 = add nsw t2, t2
    t5: i32 = abs t3
    t6: i32 = abs t4
    t7: i32 = sub t5, t6";

const MERGED: &str = "
    t1: i32 = freeze Constant:i32<1>
    t3: i32 = add nsw t1, t1
    t5: i32 = abs t3
    t7: i32 = sub t5, t5";

#[test]
fn a_replacement_cascades_through_users_that_become_equal() {
    let mut dag = parse(TWINS);
    let merged = t(&dag, 6);
    dag.replace_all_uses(t(&dag, 2), t(&dag, 1)).unwrap();
    assert!(!dag.contains(merged));
    assert_eq!(dag.remove_dead_nodes(), 2);
    assert_dag_eq!(dag, MERGED);
}

#[test]
fn updating_operands_returns_the_node_that_survives() {
    let mut dag = parse(TWINS);
    let [t1, t3, t4] = [1, 3, 4].map(|number| t(&dag, number));
    assert_eq!(dag.update_operands(t4, [t1, t1]), Ok(t3.node()));
    dag.remove_dead_nodes();
    assert_dag_eq!(dag, MERGED);
}

#[test]
fn rebuilding_the_table_merges_what_unchecked_edits_made_equal() {
    let mut dag = parse(TWINS);
    let [t1, t4] = [1, 4].map(|number| t(&dag, number));
    dag.edit_unchecked(t4).set_operands(&[t1, t1]);
    assert!(dag.verify().is_err());
    dag.rebuild_cse();
    assert_eq!(dag.verify(), Ok(()));
    dag.remove_dead_nodes();
    assert_dag_eq!(dag, MERGED);
}

#[test]
fn a_morphed_node_keeps_its_id_and_its_chain_users() {
    let mut dag = parse(
        "t2: i32,ch = load<(load (s32))> t0, t1, undef:i64, a.c:1\nt3: ch = TokenFactor t2:1, t0",
    );
    let (opcode, [t0, t1, t2]) =
        (dag.machine_opcode("LW"), [0, 1, 2].map(|number| t(&dag, number)));
    dag.morph(t2, NodeSpec::new(opcode, &[I32, I32, ValueType::CHAIN], &[t1, t0])).unwrap();
    dag.remove_dead_nodes();
    assert_eq!(
        dag.display().as_read().to_string(),
        "t2: i32,i32,ch = LW t1, t0, a.c:1\nt3: ch = TokenFactor t2:2, t0\n"
    );
}

#[test]
fn a_rewrite_that_would_break_the_dag_is_refused() {
    let mut dag = parse(TWINS);
    let ([t1, t3, t5], wide) = ([1, 3, 5].map(|number| t(&dag, number)), dag.undef(ValueType::I64));
    let foreign = Dag::new().undef(I32);
    let errors = [
        dag.replace_all_uses(t1, t5).unwrap_err(),
        dag.update_operands(t3, [t5, t1]).unwrap_err(),
        dag.replace_all_uses(t1, wide).unwrap_err(),
        dag.replace_all_uses(t1, foreign).unwrap_err(),
    ];
    assert_eq!(
        errors.map(|error| error.to_string()),
        [
            "rewriting t1 this way would make a cycle",
            "rewriting t3 this way would make a cycle",
            "result 0 of t1 is in use as i32, and would become i64",
            "foreign handle: t1 belongs to another DAG",
        ]
    );
    dag.remove_if_dead(wide);
    assert_dag_eq!(dag, TWINS);
}
