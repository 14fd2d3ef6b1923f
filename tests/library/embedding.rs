//! What a back end needs around its DAG: petgraph, debugging, ids and worklists.

use selection_dag::petgraph::algo::dijkstra;
use selection_dag::petgraph::dot::Dot;
use selection_dag::petgraph::visit::{Dfs, EdgeFiltered, IntoEdgeReferences, Walker};
use selection_dag::*;

use crate::{modern, parse, read, t};

const I32: ValueType = ValueType::I32;

const LOAD: &str = "t2: i32,ch = load<(load (s32))> t0, t1, undef:i64
                    t3: i32 = abs t2
                    t4: ch = CopyToReg t2:1, Register:i32 %0, t3";

#[test]
fn petgraphs_edges_tell_their_operand_and_result() {
    let dag = parse(LOAD);
    let (root, load) = (dag.root().node(), t(&dag, 2).node());
    let into_load = dag.graph().edge_references().filter(|edge| edge.value().node() == load);
    let found: Vec<_> = into_load.map(|edge| (edge.operand(), edge.value().result())).collect();
    assert_eq!(found, [(0, 0), (0, 1)]);

    let values =
        EdgeFiltered::from_fn(dag.graph(), |it| dag.type_of(it.value()) != Some(ValueType::CHAIN));
    assert_eq!(dijkstra(dag.graph(), root, None, |_| 1)[&load], 1);
    assert_eq!(dijkstra(&values, root, None, |_| 1)[&load], 2);
    assert_eq!(Dfs::new(&values, root).iter(&values).count(), 7);
    assert!(Dot::new(dag.graph()).to_string().contains("operand 0, result 1"));
    let copy = dag.graph().to_petgraph();
    assert_eq!((copy.node_count(), copy.edge_count()), (7, 7));
}

#[test]
fn a_node_prints_what_is_below_it_and_ids_types_and_opcodes_can_be_padded() {
    let dag = parse(LOAD);
    let abs = dag.at(t(&dag, 3));
    assert_eq!(
        modern(abs.tree()).to_string(),
        "t3: i32 = abs t2\n  t2: i32,ch = load<(load (s32))> t0, t1, undef:i64\n"
    );
    let id = dag.display_value(t(&dag, 3));
    assert_eq!(
        format!("{id:<4}|{:>5}|{:<13?}|", abs.types()[0], abs.opcode()),
        "t3  |  i32|Opcode(abs)  |"
    );
}

#[test]
fn one_style_of_ids_serves_dumps_and_messages() {
    for ids in [Ids::Persistent, Ids::Address] {
        let mut dag = Dag::new();
        dag.set_ids(ids);
        dag.clear();
        let x = dag.undef(I32);
        let wrong = dag.node(Opcode::ABS, ValueType::I8, [x]);
        let id = dag.display_value(wrong).to_string();
        assert_eq!(id.starts_with("0x"), ids == Ids::Address);
        let cycle = dag.update_operands(wrong, [wrong]).unwrap_err().to_string();
        for text in
            [dag.to_string(), dag.verify().unwrap_err().to_string(), cycle, dag.dot().to_string()]
        {
            assert!(text.contains(&id), "{id} in {text}");
        }
    }
}

#[test]
fn a_guard_prints_the_dag_when_a_pass_panics() {
    const NAME: &str = "embedding::a_guard_prints_the_dag_when_a_pass_panics";
    if std::env::var_os("PASS_PANICS").is_some() {
        let mut dag = parse(LOAD);
        dag.dump_on_panic().constant(11, I32);
        let mut guarded = dag.dump_on_panic();
        guarded.constant(22, I32);
        panic!("the pass failed");
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args([NAME, "--nocapture"]).env("PASS_PANICS", "1").output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        (text.matches("SelectionDAG has").count(), text.contains("Constant<22>")),
        (1, true)
    );
}

#[test]
fn a_watched_rewrite_tells_what_it_created_changed_merged_and_deleted() {
    let mut dag =
        parse("t2: i32 = freeze t1\nt3: i32 = abs t2\nt4: i32 = abs t1\nt5: i32 = add t3, t4");
    let [x, frozen, merged, kept, sum] = [1, 2, 3, 4, 5].map(|number| t(&dag, number));
    let (new, updates) = dag.watch(|dag| {
        dag.replace_all_uses(frozen, x).unwrap();
        dag.remove_dead_nodes();
        dag.undef(I32)
    });
    let expected = [
        Update::Changed(merged.node()),
        Update::Changed(sum.node()),
        Update::Merged(merged.node(), kept.node()),
        Update::Deleted(frozen.node()),
        Update::Created(new.node()),
    ];
    assert_eq!(updates, expected);
}

#[test]
fn a_rules_name_reaches_the_trace() {
    let (mut dag, mut text) = (parse("t2: i32 = mul t1, Constant:i32<2>"), Vec::new());
    let (product, x) = (t(&dag, 2), t(&dag, 1));
    let mut log = PhaseLog::new(&mut text, "f", 0, "entry");
    log.phase(Phase::INITIAL, &dag).unwrap();
    let sum = dag.node(Opcode::ADD, I32, [x, x]);
    log.replacing_by("t9: \"twice\"", &dag, product, sum).unwrap();
    dag.replace_all_uses(product, sum).unwrap();
    dag.remove_dead_nodes();
    log.phase(Phase::OPTIMIZED_LOWERED, &dag).unwrap();
    let history = History::group(read(text).into_iter().map(Ok::<_, ()>)).next().unwrap().unwrap();
    let trace = history.trace(Label::Number(2)).unwrap();
    assert_eq!(trace.steps()[1].rule(), Some("t9: \"twice\""));
    assert!(trace.to_string().contains("(by t9: \"twice\")"));
}

#[test]
fn new_nodes_take_the_current_location_and_distinct_ones_are_never_merged() {
    let mut dag = Dag::new();
    dag.set_current_location(Some(&Location::new("a.c", 3, 7)));
    let (x, y) = (dag.constant(1, I32), dag.constant(2, I32));
    let shared = dag.node(Opcode::ABS, I32, [x]);
    dag.set_current_location(None);
    let own = dag.add(NodeSpec::new(Opcode::ABS, &[I32], &[y]).distinct());
    assert_eq!(dag.update_operands(own, [x]), Ok(own));
    let locations = [x.node(), shared.node(), own].map(|node| dag.at(node).location_text());
    assert_eq!(locations, [None, Some("a.c:3:7"), None]);
}

#[test]
fn glued_nodes_are_ordered_next_to_each_other() {
    let dag = parse(
        "t2: ch,glue = CopyToReg t0, Register:i32 $a, t1
         t3: i32 = abs t1
         t4: ch,glue = CopyToReg t2, Register:i32 $b, t3, t2:1
         t5: i32 = ctpop t1
         t6: ch = X::CALL t4, t5, t4:1",
    );
    let lines =
        dag.glued_order().into_iter().map(|id| dag.at(id)).filter(|it| it.operands().len() > 0);
    let order: Vec<String> = lines.map(|node| node.label().unwrap().to_string()).collect();
    assert_eq!(order, ["t3", "t5", "t2", "t4", "t6"]);
    assert_eq!(dag.glued_order().len(), dag.node_count());
}

#[test]
fn an_access_can_take_another_type() {
    let narrowed = MemOperand::load(I32).with_pointer("%ir.p").volatile().with_type(ValueType::I8);
    assert_eq!(narrowed.to_string(), "(volatile load (s8) from %ir.p, align 4)");
}

#[test]
fn petgraph_may_ask_about_the_place_of_a_removed_node() {
    use petgraph::visit::{IntoEdges, IntoNeighbors, NodeIndexable};

    let mut dag = Dag::new();
    let [dead, x] = [1, 2].map(|number| dag.constant(number, ValueType::I32));
    let negated = dag.node(Opcode::ABS, ValueType::I32, [x]);
    let place = dag.graph().to_index(dead.node());
    dag.remove_if_dead(dead);

    let graph = dag.graph();
    for empty in [graph.from_index(place), dead.node()] {
        assert_eq!((graph.neighbors(empty).count(), graph.edges(empty).count()), (0, 0));
    }
    assert_eq!(petgraph::algo::maximum_matching(graph).mate(negated.node()), Some(x.node()));
    assert_eq!(petgraph::algo::page_rank(graph, 0.85_f64, 3).len(), dag.node_count());
    assert!(petgraph::algo::bridges(graph).all(|edge| edge.user() == negated.node()));
}

#[test]
fn the_front_page_links_to_every_type() {
    let page = include_str!("../../src/front.md");
    let exports = include_str!("../../src/lib.rs").split("pub use ").skip(1);
    let words = exports
        .flat_map(|export| export.split(';').next().unwrap().split(|c: char| !c.is_alphabetic()));
    let types: Vec<&str> = words
        .filter(|word| word.starts_with(char::is_uppercase) && *word != "ExpectedDag")
        .collect();
    assert!(types.len() > 70);
    for name in types {
        assert!(page.contains(&format!("[`{name}`]")), "{name}");
    }
}
