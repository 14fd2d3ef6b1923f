use selection_dag::petgraph::algo::{dominators, toposort};
use selection_dag::petgraph::visit::{Dfs, Reversed, Walker};
use selection_dag::*;

#[cfg(feature = "read")]
use crate::parse;
use crate::t;

const I32: ValueType = ValueType::I32;

#[test]
fn equal_nodes_are_one_node_with_the_common_flags() {
    let mut dag = Dag::new();
    let x = dag.constant(255, ValueType::I8);
    assert_eq!(dag.constant(-1, ValueType::I8), x);
    assert_ne!(dag.constant(-1, I32), x);
    let mut add =
        |flags| dag.add(NodeSpec::new(Opcode::ADD, &[ValueType::I8], &[x, x]).with_flags(flags));
    let sum = add(Flags::NUW | Flags::NSW);
    assert_eq!(add(Flags::NSW | Flags::EXACT), sum);
    assert_eq!(dag.at(sum).flags(), Flags::NSW);
}

#[test]
fn equal_nodes_are_found_in_a_large_dag() {
    let mut dag = Dag::new();
    let first = dag.undef(I32);
    let chain = |dag: &mut Dag| {
        (0..10_000).fold(first, |last, _| dag.node(Opcode::XOR, I32, [first, last]))
    };
    assert_eq!(chain(&mut dag), chain(&mut dag));
    assert_eq!(dag.node_count(), 10_002);
}

#[test]
fn glue_producers_and_lookalike_floats_are_not_merged() {
    let mut dag = Dag::new();
    let (entry, x) = (dag.entry(), dag.undef(I32));
    let mut copy = || dag.glued_copy_to_reg(entry, Register::virt(0), x, None);
    assert_ne!(copy(), copy());
    assert_ne!(dag.float(1.0, ValueType::F64), dag.float(1.000_000_000_1, ValueType::F64));
    assert_ne!(dag.float(0.0, ValueType::F64), dag.float(-0.0, ValueType::F64));
}

#[test]
fn persistent_ids_are_never_reused_and_restart_at_clear() {
    let mut dag = Dag::new();
    let removed = dag.undef(I32);
    dag.remove_dead_nodes();
    let next = dag.undef(I32);
    assert_eq!([removed, next].map(|it| it.node().persistent_id()), [1, 2]);
    dag.clear();
    assert_eq!(dag.undef(I32).node().persistent_id(), 1);
}

#[test]
fn a_bad_handle_is_named_and_never_resolves() {
    let (mut dag, mut other) = (Dag::new(), Dag::new());
    let (removed, foreign) = (dag.undef(I32), other.undef(I32));
    let error = |dag: &Dag, value| dag.get(value).unwrap_err().to_string();
    assert_eq!(error(&dag, foreign), "foreign handle: t1 belongs to another DAG");
    dag.remove_dead_nodes();
    let cleared = dag.constant(1, I32);
    assert_eq!(error(&dag, removed), "stale handle: t1 was removed from this DAG");
    dag.clear();
    (0..3).for_each(|number| _ = dag.constant(number, I32));
    assert_eq!(error(&dag, cleared), "stale handle: t2 is from before clear()");
}

#[test]
fn a_clone_shares_only_the_handles_made_before_it() {
    let mut dag = Dag::new();
    let shared = dag.undef(I32);
    let mut clone = dag.clone();
    let (ours, theirs) = (dag.constant(1, I32), clone.constant(2, I32));
    assert!(clone.contains(shared) && !clone.contains(ours) && !dag.contains(theirs));
}

#[test]
#[should_panic(expected = "foreign handle: t1 belongs to another DAG")]
fn a_builder_refuses_a_foreign_handle() {
    let foreign = Dag::new().undef(I32);
    Dag::new().node(Opcode::FREEZE, I32, [foreign]);
}

#[cfg(feature = "read")]
#[test]
fn types_parse_as_they_print() {
    for name in
        ["i1", "i17", "bf16", "ppcf128", "v3i24", "nxv2f64", "ch", "glue", "Untyped", "x86mmx"]
    {
        assert_eq!(name.parse::<ValueType>().unwrap().to_string(), name);
    }
    assert_eq!("nxv2i64".parse(), Ok(ValueType::I64.scalable_vector(2)));
    assert!("i 32".parse::<ValueType>().is_err());
}

const DIAMOND: &str = "
    t1: i32 = freeze undef:i32
    t2: i32 = bswap t1
    t3: i32 = ctpop t1
    t4: i32 = abs t1
    t5: i32 = add t2, t3";

#[cfg(feature = "read")]
#[test]
fn petgraph_sorts_searches_and_finds_dominators() {
    let dag = parse(DIAMOND);
    let [t1, t2, t4, t5] = [1, 2, 4, 5].map(|number| t(&dag, number).node());
    let order = toposort(Reversed(dag.graph()), None).unwrap();
    let position = |node| order.iter().position(|it| *it == node).unwrap();
    assert!(position(t1) < position(t2) && position(t2) < position(t5));
    let live: Vec<NodeId> = Dfs::new(dag.graph(), t5).iter(dag.graph()).collect();
    assert!(live.len() == 5 && !live.contains(&t4));
    assert_eq!(dominators::simple_fast(dag.graph(), t5).immediate_dominator(t1), Some(t5));
}

#[cfg(feature = "read")]
#[test]
fn a_slice_keeps_ids_and_refers_to_what_it_cuts_off() {
    let dag = parse(DIAMOND);
    let slice = |number, direction, steps| {
        dag.slice(&[t(&dag, number).node()], direction, steps).display().as_read().to_string()
    };
    assert_eq!(
        slice(5, Direction::Operands, 1),
        "t2: i32 = bswap t1\nt3: i32 = ctpop t1\nt5: i32 = add t2, t3\n"
    );
    assert_eq!(
        slice(3, Direction::Users, usize::MAX),
        "t3: i32 = ctpop t1\nt5: i32 = add t2, t3\n"
    );
}

#[cfg(feature = "logs")]
#[test]
fn public_types_have_the_usual_traits() {
    fn is_plain<T: Send + Sync + Clone + std::fmt::Debug>() {}
    fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    let _ = (is_plain::<Dag>, is_plain::<Dump>, is_plain::<History>, is_plain::<Page>);
    let _ = (
        is_error::<Faults>,
        is_error::<Refusal>,
        is_error::<RewriteError>,
        is_error::<HandleError>,
    );
    let _ = (is_error::<Diagnostic>, is_error::<ReadError>, is_error::<PageFull>);
    let dag = parse(DIAMOND);
    assert_eq!(std::thread::spawn(move || dag.node_count()).join().unwrap(), 6);
}

#[test]
#[should_panic(expected = "add should not be a target-independent opcode's name")]
fn a_machine_opcode_cannot_print_like_a_generic_one() {
    Dag::new().machine_opcode("add");
}

#[test]
fn glue_and_the_uses_of_one_result_can_be_followed() {
    let mut dag = Dag::new();
    let (entry, x) = (dag.entry(), dag.undef(I32));
    let (chain, glue) = dag.glued_copy_to_reg(entry, Register::named("a0"), x, None);
    let copy = dag.glued_copy_from_reg(chain, Register::physical("a0"), I32, glue);
    assert_eq!(dag.at(copy).glued_operand().map(Node::id), Some(glue.node()));
    assert_eq!(dag.at(glue).glued_user().map(Node::id), Some(copy.node()));
    assert!(dag.at(chain).has_one_use(0) && dag.at(chain).use_count() == 2);
    assert_eq!(dag.at(copy).operand(1), dag.at(chain).operand(1));
}

#[cfg(feature = "read")]
#[test]
fn a_constant_that_was_spelled_unsigned_is_signed() {
    let dag = parse("t1: i8 = Constant<255>");
    assert_eq!(dag.at(dag.root()).constant(), Some(-1));
}
