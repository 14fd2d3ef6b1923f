use selection_dag::*;

use crate::parse;

#[test]
fn the_snapshot_form_is_pinned() {
    snapshot!("canonical", crate::print::sample().snapshot());
}

#[test]
fn ids_addresses_and_the_order_of_dead_nodes_do_not_matter() {
    let first = parse(
        "t7: i32 = Constant<1>
         t8: i32 = Constant<2>
         t9: ch = br t5, BasicBlock:ch<a 0x55a5143f1ec8>, MDNode:ch<0x77>",
    );
    let second = parse(
        "0x10: i32 = Constant<2>
         0x20: i32 = Constant<1>
         0x30: ch = br 0x40, BasicBlock:ch<a 0x5570748a0dc8>, MDNode:ch<0x99>",
    );
    assert_eq!(first.snapshot(), second.snapshot());
}

#[test]
fn graphs_that_llvm_prints_alike_still_differ() {
    let branch = |second| {
        parse(&format!("t1: ch = J BasicBlock:ch< 0x10>, BasicBlock:ch< {second}>")).snapshot()
    };
    assert_ne!(branch("0x10"), branch("0x20"));
    let float = |value: f64| {
        let mut dag = Dag::new();
        dag.float(value, ValueType::F64);
        assert_dag_eq!(dag, dag.snapshot());
        dag.snapshot()
    };
    assert_ne!(float(1.0), float(1.000_000_000_1));
}

#[test]
fn an_embedders_blocks_and_register_masks_are_told_apart() {
    let jump = |block, mask| {
        let mut dag = Dag::new();
        let operands = [
            dag.block(block, ""),
            dag.leaf(Opcode::REGISTER_MASK, ValueType::UNTYPED, Payload::RegisterMask(mask)),
        ];
        let (opcode, ty) = (dag.machine_opcode("J"), ValueType::CHAIN);
        dag.node(opcode, ty, operands);
        assert_dag_eq!(dag, dag.snapshot());
        assert_eq!(parse(&dag.snapshot()).snapshot(), dag.snapshot());
        dag
    };
    for other in [jump(2, 1), jump(1, 2)] {
        assert_ne!(jump(1, 1).snapshot(), other.snapshot());
        assert!(!jump(1, 1).diff(&other).is_empty());
    }
}
