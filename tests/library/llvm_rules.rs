//! Rules that follow LLVM's. The logs are LLVM 22's own.

use selection_dag::*;

use crate::support::fixture;
use crate::{parse, read, t};

const I32: ValueType = ValueType::I32;

#[test]
fn a_flag_output_of_inline_assembly_is_no_fault() {
    let dumps = read(fixture("rules/flag-output.log"));
    assert!(!dumps.is_empty() && dumps.iter().all(|dump| dump.dag().verify().is_ok()));
}

#[test]
fn a_memory_operand_may_be_larger_than_the_type() {
    let log = fixture("rules/three-bytes.log");
    assert!(log.contains("(load (s24) from %ir.p, align 1), zext from i16>"));
    read(log).iter().for_each(|dump| assert_eq!(dump.dag().verify(), Ok(())));
}

#[test]
fn each_node_that_llvm_asserts_against_is_reported() {
    let dag = read(fixture("text/ill-typed.txt")).remove(0).into_dag();
    let faults = dag.verify().unwrap_err();
    let nodes: Vec<NodeId> = faults.iter().map(|fault| fault.nodes()[0]).collect();
    assert_eq!(nodes, (5..=16).map(|number| t(&dag, number).node()).collect::<Vec<_>>());
    snapshot!("faults_of_shape", faults);
}

#[test]
fn operands_that_were_elided_are_not_missing() {
    let dumps = read("t18: i32 = ctpop t15\n  t15: i32 = xor ...\n");
    assert_eq!(dumps[0].dag().verify(), Ok(()));
}

#[test]
fn a_report_is_linear_when_many_faults_name_one_wide_node() {
    let [small, large] = [800, 8000].map(|size: u32| {
        let mut dag = Dag::new();
        let lanes: Vec<Value> = (0..size).map(|number| dag.constant(number, I32)).collect();
        let wide = dag.node(Opcode::BUILD_VECTOR, I32.vector(size), &lanes);
        lanes.iter().for_each(|lane| _ = dag.node(Opcode::ADD, I32, [wide, *lane]));
        dag.verify().unwrap_err().to_string().len()
    });
    assert!(large < 11 * small, "{small} bytes, then {large}");
}

#[test]
fn merged_loads_keep_a_range_only_if_both_have_it() {
    let merged = |first: &str, second: &str| {
        let mut dag = Dag::new();
        let address = dag.undef(I32);
        let [a, b] = [first, second].map(|metadata| {
            let access = MemOperand::load(I32).with_metadata("!tbaa !0").with_metadata(metadata);
            dag.load(I32, dag.entry(), address, access).0
        });
        assert_eq!(a, b);
        dag.at(a).memory().unwrap().to_string()
    };
    assert_eq!(merged("!range !1", "!range !1"), "(load (s32), !tbaa !0, !range !1)");
    assert_eq!(merged("!range !1", "!range !2"), "(load (s32), !tbaa !0)");
    assert_eq!(merged("!range !1", "!noalias !2"), "(load (s32), !tbaa !0)");
    assert_eq!(merged("!noalias !2", "!range !1"), "(load (s32), !tbaa !0, !noalias !2)");
}

#[test]
fn a_merge_by_rewriting_intersects_flags_and_ranges_and_keeps_the_earlier_order() {
    let mut dag = parse(
        "t3: i32,ch = load<(load (s32), !range !1)> [ORD=7] t0, t1, undef:i64
         t4: i32,ch = load<(load (s32))> [ORD=2] t0, t2, undef:i64
         t5: i32 = add nuw nsw t3, t3
         t6: i32 = add nsw t4, t4
         t7: i32 = sub t5, t6",
    );
    dag.replace_all_uses(t(&dag, 2), t(&dag, 1)).unwrap();
    let load = dag.at(t(&dag, 3));
    assert_eq!(
        (load.memory().unwrap().to_string(), load.ir_order()),
        ("(load (s32))".into(), Some(2))
    );
    assert_eq!(dag.at(t(&dag, 5)).flags(), Flags::NSW);
}

#[test]
fn the_load_combine_makes_the_loads_that_llvm_makes() {
    // LLVM drops `invariant` and `dereferenceable`, and learns the alignment of a stack slot.
    let without_promises = |dag: &Dag| {
        let text = dag.snapshot().replace("dereferenceable ", "").replace("invariant ", "");
        text.replace(", align 1)> t", ")> t")
    };
    let dumps = read(fixture("rules/more-byte-loads.log"));
    assert_eq!(dumps.len(), 2 * 6);
    for pair in dumps.chunks(2) {
        let mut dag = pair[0].dag().clone();
        dag.remove_dead_nodes();
        assert_eq!(LoadCombine::new(Endian::Little).run(&mut dag).combined().len(), 1);
        assert_eq!(without_promises(&dag), without_promises(pair[1].dag()));
    }
}

#[test]
fn elements_combine_by_their_place_in_memory_unless_the_vector_has_another_user() {
    let text = "t5: v4i16,ch = load<(load (s64) from %ir.p)> t0, t2, undef:i64
                t6: i16 = extract_vector_elt t5, Constant:i64<2>
                t7: i16 = extract_vector_elt t5, Constant:i64<1>
                t8: i32 = zero_extend t6
                t9: i32 = sign_extend t7
                t10: i32 = shl t9, Constant:i8<16>
                t11: i32 = or t8, t10";
    let combine = |text: &str, endian| {
        let mut dag = parse(text);
        let root = t(&dag, 11);
        let wide = LoadCombine::new(endian).combine(&mut dag, root).map_err(|it| it.reason())?;
        Ok(dag.at(wide).memory().map(ToString::to_string))
    };
    assert_eq!(
        combine(text, Endian::Big),
        Ok(Some("(load (s32) from %ir.p + 2, align 2, basealign 8)".into()))
    );
    assert_eq!(combine(text, Endian::Little), Err(Reason::NotAdjacent));
    assert_eq!(
        combine(&format!("{text}\nt12: v4i16 = abs t5"), Endian::Big),
        Err(Reason::OtherUsers)
    );
    assert_eq!(
        combine(&text.replace("t8: i32 = zero", "t8: i32 = sign"), Endian::Big),
        Err(Reason::UnknownByte)
    );
}

#[test]
fn divergence_passes_through_glue_as_in_llvm() {
    // Each node that LLVM glued to a divergent one is made again, and must get LLVM's mark.
    let mut outcomes = Vec::new();
    for dump in read(fixture("rules/divergent-glue.log")) {
        let glued = |node: &Node<'_>| node.glued_operand().is_some_and(Node::is_divergent);
        for node in
            dump.dag().nodes().filter(glued).filter(|it| it.opcode() != Opcode::COPY_FROM_REG)
        {
            let (mut dag, operands) = (dump.dag().clone(), node.operands().collect::<Vec<_>>());
            let copy = dag.add(NodeSpec::new(node.opcode(), node.types(), &operands).distinct());
            assert_eq!(dag.at(copy).is_divergent(), node.is_divergent(), "{node}");
            outcomes.push(node.is_divergent());
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn twins_that_are_wired_alike_in_another_order_are_the_same_graph() {
    let [a, b] = ["a", "b"].map(|name| parse(&fixture(&format!("text/twins-{name}.txt"))));
    assert_eq!((a.diff(&b).to_string(), a.snapshot()), (String::new(), b.snapshot()));
}
