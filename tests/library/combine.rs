use selection_dag::*;

use crate::support::fixture;
use crate::{parse, read, t};

/// Two bytes, little-endian. Each test changes one thing.
const PAIR: &str = "
    t0: ch,glue = EntryToken
    t1: i64,ch = CopyFromReg t0, Register:i64 %0
    t2: i8,ch = load<(load (s8) from %ir.p + 4, align 4)> t0, t1, undef:i64
    t3: i64 = add t1, Constant:i64<1>
    t4: i8,ch = load<(load (s8) from %ir.q)> t0, t3, undef:i64
    t5: i32 = zero_extend t2
    t6: i32 = zero_extend t4
    t7: i32 = shl t6, Constant:i8<8>
    t8: i32 = or t5, t7, a.c:3:7
    t9: ch = CopyToReg t4:1, Register:i32 %1, t8";

#[track_caller]
fn check_refused(reason: Reason, from: &str, to: &str) -> String {
    assert!(PAIR.contains(from));
    let mut dag = parse(&PAIR.replacen(from, to, 1));
    let (before, root) = (dag.snapshot(), t(&dag, 8));
    let refusal = LoadCombine::new(Endian::Little).combine(&mut dag, root).unwrap_err();
    assert_eq!((refusal.reason(), dag.snapshot()), (reason, before), "{refusal}");
    format!("{reason:?}: {refusal}\n")
}

#[test]
fn the_wide_load_takes_over_the_address_the_chains_and_the_location() {
    let mut dag = parse(PAIR);
    LoadCombine::new(Endian::Little).run(&mut dag);
    assert_dag_eq!(
        dag,
        "t1: i64,ch = CopyFromReg t0, Register:i64 %0
         t2: i32,ch = load<(load (s16) from %ir.p + 4, align 4), zext from i16> t0, t1, undef:i64, a.c:3:7
         t9: ch = CopyToReg t2:1, Register:i32 %1, t2"
    );
}

#[test]
fn the_opposite_order_is_swapped_before_it_is_extended() {
    let mut dag = parse(&PAIR.replace(", a.c:3:7", ""));
    LoadCombine::new(Endian::Big).run(&mut dag);
    assert_dag_eq!(
        dag,
        "t1: i64,ch = CopyFromReg t0, Register:i64 %0
         t2: i16,ch = load<(load (s16) from %ir.p + 4, align 4)> t0, t1, undef:i64
         t3: i16 = bswap t2
         t4: i32 = zero_extend t3
         t9: ch = CopyToReg t2:1, Register:i32 %1, t4"
    );
}

#[test]
fn each_refusal_says_why_and_shows_its_nodes() {
    let refusals = [
        check_refused(Reason::Volatile, "(load (s8) from %ir.q", "(volatile load (s8) from %ir.q"),
        check_refused(Reason::Atomic, "load (s8) from %ir.q", "load acquire (s8) from %ir.q"),
        check_refused(Reason::Indexed, "%ir.q)", "%ir.q), <post-inc>"),
        check_refused(Reason::NotAdjacent, "i64<1>", "i64<2>"),
        check_refused(Reason::DifferentBases, "add t1,", "add t99,"),
        check_refused(Reason::DifferentBases, "%ir.q", "%ir.q, addrspace 1"),
        check_refused(Reason::DifferentChains, "t0, t3", "t98, t3"),
        check_refused(Reason::OtherUsers, "t9:", "t20: i32 = abs t6\nt9:"),
        check_refused(Reason::Shape, "i8<8>", "i8<16>"),
        check_refused(Reason::Overlap, "i8<8>", "i8<0>"),
        check_refused(Reason::UnknownByte, "i8<8>", "i8<7>"),
        check_refused(Reason::UnknownByte, "zero_extend t2", "sign_extend t2"),
        check_refused(Reason::NothingToCombine, "or t5, t7", "or t5, Constant:i32<0>"),
        check_refused(Reason::Type, "t8: i32", "t8: v4i8"),
        check_refused(Reason::WidthMismatch, "t5: i32", "t5: i16"),
        check_refused(Reason::LoadWidthMismatch, "(s8) from %ir.q", "(s16) from %ir.q"),
    ];
    snapshot!("refusals", refusals.concat());
}

#[test]
fn the_embedder_decides_what_is_legal() {
    let mut dag = parse(PAIR);
    let report = LoadCombine::new(Endian::Big).legal_if(|load| !load.needs_swap()).run(&mut dag);
    assert_eq!(
        report.refusals().iter().map(Refusal::reason).collect::<Vec<_>>(),
        [Reason::Illegal]
    );
    assert_dag_eq!(dag, PAIR);
}

#[test]
fn byte_providers_show_each_source() {
    let dag = parse(PAIR);
    snapshot!("byte_providers", dag.byte_providers(t(&dag, 8)).unwrap());
}

#[test]
fn a_tree_that_doubles_at_each_level_is_given_up() {
    let mut dag = Dag::new();
    let zero = dag.constant(0, ValueType::I32);
    let top = (0..64).fold(zero, |last, _| dag.node(Opcode::OR, ValueType::I32, [last, last]));
    assert_eq!(dag.byte_providers(top).unwrap_err().reason(), Reason::TooLarge);
}

#[test]
fn the_result_is_what_llvm_22_reaches() {
    let dumps = read(fixture("logs/bytes.log"));
    assert_eq!(dumps.len(), 24);
    for pair in dumps.chunks(2) {
        let (name, mut dag) = (pair[0].function().unwrap(), pair[0].dag().clone());
        dag.remove_dead_nodes();
        LoadCombine::new(Endian::Little).run(&mut dag);
        assert_eq!(dag.verify(), Ok(()));
        if name.starts_with("keep_") {
            assert!(
                dag.nodes().all(|node| node.memory().is_none_or(|it| it.size_bytes() < Some(4))),
                "{name}"
            );
        } else {
            assert_eq!(dag.snapshot(), pair[1].dag().snapshot(), "{name}");
        }
    }
}

#[test]
fn another_node_with_an_integer_payload_is_no_constant() {
    let mut dag = parse(PAIR);
    let (word, read_counter) = (t(&dag, 8), dag.machine_opcode("READ_CSR"));
    let counter = dag.leaf(read_counter, ValueType::I32, Payload::Int(0.into()));
    let joined = dag.node(Opcode::OR, ValueType::I32, [word, counter]);
    assert_eq!(dag.byte_providers(joined).unwrap_err().node(), counter.node());
}
