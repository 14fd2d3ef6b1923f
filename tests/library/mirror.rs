//! Other compilers' graphs, and snapshots that tell any two graphs apart.

use std::collections::BTreeSet;

use proptest::prelude::*;
use selection_dag::petgraph::algo::is_isomorphic_matching;
use selection_dag::petgraph::graph::DiGraph;
use selection_dag::*;

use crate::names::text_with;
use crate::seeded;
use crate::{parse, read};

const I32: ValueType = ValueType::I32;

/// A node, with its operands by position and result.
#[derive(Clone, Debug)]
struct Described {
    name: String,
    types: Vec<String>,
    details: String,
    operands: Vec<(usize, u32)>,
    is_root: bool,
    file: Option<String>,
    group: Option<String>,
    is_inline: bool,
    /// What stands before the number in its id.
    prefix: Option<&'static str>,
}

/// Each graph has groups, inline nodes and ids of its own with a chance of one in two.
fn graphs(
    text: impl Fn() -> BoxedStrategy<String>,
    most: usize,
) -> impl Strategy<Value = Vec<Described>> {
    let operands = prop::collection::vec((0..64_usize, 0..2_u32), 0..most.min(3));
    let types = prop::collection::vec(text(), 0..most.min(3));
    let plain = (text(), types, text(), operands, prop::bool::weighted(0.3));
    let prefix = prop::option::of(prop::sample::select(&["v", "t", "block", "%", "%x.", "#"][..]));
    let more = (prop::option::weighted(0.2, text()), 0..3_usize, prop::bool::weighted(0.7), prefix);
    let nodes = prop::collection::vec((plain, more), 1..=most);
    (nodes, [text(), text()], any::<[bool; 3]>()).prop_map(|(nodes, groups, uses)| {
        let [has_groups, has_inline, has_ids] = uses;
        let nodes = nodes.into_iter().map(|(plain, (file, group, is_inline, prefix))| {
            let (name, types, details, operands, is_root) = plain;
            let group = groups.get(group).filter(|_| has_groups).cloned();
            let (is_inline, prefix) = (is_inline && has_inline, prefix.filter(|_| has_ids));
            Described { name, types, details, operands, is_root, file, group, is_inline, prefix }
        });
        nodes.collect()
    })
}

pub(crate) fn any_name() -> BoxedStrategy<String> {
    let llvms =
        ["add", "EntryToken", "Constant", "seteq", "inlineasm", "glue", "ch", "t1", "()", ""];
    let others =
        ["icmp eq", "Vec<T>", "a->b", "null", "0x10", "<<x>>", "7", "(load (s8))", "v1", "nsw"];
    let known = prop::sample::select([&llvms[..], &others].concat()).prop_map(String::from);
    prop_oneof![known, text_with(&["\n"])].boxed()
}

fn mirror(graph: &[Described], id: impl Fn(usize) -> u64) -> Dag {
    mirror_in_order(graph, id, 0..graph.len())
}

fn mirror_in_order(
    graph: &[Described],
    id: impl Fn(usize) -> u64,
    order: impl Iterator<Item = usize>,
) -> Dag {
    let node = |at: usize| {
        let own = &graph[at];
        let mut node = MirrorNode::new(id(at), &own.name).details(&own.details);
        node = own.types.iter().fold(node, MirrorNode::result);
        for (def, result) in &own.operands {
            node = node.operand(id(def % graph.len()), *result);
        }
        node = own.group.iter().fold(node, MirrorNode::group);
        node =
            own.prefix.iter().map(|prefix| format!("{prefix}{at}")).fold(node, MirrorNode::label);
        node = own.file.iter().fold(node, |node, file| node.location(&Location::new(file, 3, 0)));
        node = if own.is_inline { node.inline() } else { node };
        if own.is_root { node.root() } else { node }
    };
    Dag::mirror(order.map(node)).unwrap()
}

/// Where a node's line comes, if the graph has groups: those in none first, and then each group.
fn place(dag: &Dag, node: Node<'_>) -> Option<usize> {
    let mut lines: Vec<Node<'_>> = dag.nodes().filter(|node| !node.is_leaf()).collect();
    let groups: Vec<&str> = lines.iter().filter_map(|node| node.group()).collect();
    lines.sort_by_key(|node| groups.iter().position(|name| node.group() == Some(name)));
    lines.iter().position(|line| line.id() == node.id()).filter(|_| !groups.is_empty())
}

/// All that a node says, and one edge to each operand's node with the uses that it stands for.
fn labelled(dag: &Dag) -> DiGraph<String, Vec<(usize, u32)>> {
    let (copy, mut graph) = (dag.graph().to_petgraph(), DiGraph::<_, Vec<_>>::new());
    for node in copy.node_weights().map(|id| dag.at(*id)) {
        let root = dag
            .roots()
            .enumerate()
            .find(|it| it.1.node() == node.id())
            .map(|it| (it.0, it.1.result()));
        let types: Vec<String> = node.type_names().collect();
        let place = (node.location_text(), node.is_leaf(), node.group(), place(dag, node));
        graph.add_node(format!("{:?}", (node.name(), types, node.payload(), root, place)));
    }
    for edge in copy.raw_edges() {
        let ends = (edge.source(), edge.target());
        let index = graph
            .find_edge(ends.0, ends.1)
            .unwrap_or_else(|| graph.add_edge(ends.0, ends.1, Vec::new()));
        graph[index].push((edge.weight.operand(), edge.weight.value().result()));
    }
    graph
}

fn are_isomorphic(a: &Dag, b: &Dag) -> bool {
    is_isomorphic_matching(&labelled(a), &labelled(b), PartialEq::eq, PartialEq::eq)
}

/// Sums and differences over a few leaves that all print alike, with either result as the root.
fn built(steps: &[(usize, usize)], root_result: u32) -> Dag {
    let mut dag = Dag::new();
    let leaf = NodeSpec::new(Opcode::UNDEF, &[I32], &[]).distinct();
    let mut values: Vec<Value> = (0..3).map(|_| dag.add(leaf.clone()).value(0)).collect();
    for (a, b) in steps {
        let operands = [values[a % values.len()], values[b % values.len()]];
        values.push(dag.add(NodeSpec::new(Opcode::UDIVREM, &[I32, I32], &operands)).value(0));
    }
    dag.set_root(values[values.len() - 1].node().value(root_result));
    dag.remove_dead_nodes();
    dag
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_mirrored_graph_reads_back_from_its_snapshot_as_itself(graph in graphs(any_name, 9)) {
        let dag = mirror(&graph, |at| u64::MAX - 7 * at as u64);
        let back = parse(&dag.snapshot());
        prop_assert!(are_isomorphic(&dag, &back), "{}", dag.snapshot());
        prop_assert_eq!(back.snapshot(), dag.snapshot());
        prop_assert_eq!(dag.diff(&back).to_string(), "");
        for dialect in [Dialect::Classic, Dialect::Llvm22] {
            let text = dag.display().dialect(dialect).to_string();
            let back = read(&text).remove(0).into_dag();
            prop_assert!(are_isomorphic(&dag, &back), "{}", text);
            let labels = |dag: &Dag| dag.nodes().filter_map(Node::label).collect::<BTreeSet<_>>();
            prop_assert_eq!(labels(&back), labels(&dag));
        }
    }

    #[test]
    fn a_diff_is_empty_exactly_when_the_snapshots_are_equal(
        graph in graphs(|| "a?".boxed(), 5),
        order in Just([0, 1, 2, 3, 4]).prop_shuffle(),
    ) {
        let old = mirror(&graph, |at| at as u64);
        let order = order.into_iter().filter(|at| *at < graph.len());
        let new = mirror_in_order(&graph, |at| 99 - at as u64, order);
        let (is_same, text) = (are_isomorphic(&old, &new), old.snapshot() + &new.snapshot());
        prop_assert_eq!(old.snapshot() == new.snapshot(), is_same, "{}", text);
        prop_assert_eq!(old.diff(&new).is_empty(), is_same, "{}", text);
    }

    #[test]
    fn whatever_a_node_prints_finds_it(graph in graphs(any_name, 3)) {
        let dag = mirror(&graph, |at| at as u64);
        for node in dag.nodes().filter(|node| node.location_text().is_none()) {
            let line = dag.display_node(node).dialect(Dialect::Llvm22).to_string();
            let details = node.payload().map(ToString::to_string).unwrap_or_default();
            let quoted: String = node.name().bytes().map(|byte| format!("\\{byte:02X}")).collect();
            let mut patterns = vec![format!("\"{quoted}\"{details}")];
            // These words mean any operand, or a variable.
            let is_special = ["_", "node"].contains(&node.name()) || node.name().starts_with('$');
            if node.operands().len() == 0 && node.types().is_empty() && !is_special {
                patterns.push(line.split_once(" = ").unwrap().1.into());
            }
            if node.is_leaf() && node.types().len() < 2 && !is_special {
                patterns.push(dag.display_value(node.id().value(0)).to_string());
            }
            for text in patterns {
                let pattern = text.parse::<Pattern>();
                prop_assert!(pattern.is_ok_and(|pattern| pattern.captures(node).is_some()), "{}", text);
            }
        }
    }

    #[test]
    fn graphs_have_the_same_snapshot_only_if_they_are_isomorphic(
        mirrored in prop::collection::vec(graphs(|| "a?".boxed(), 2), 12),
        recipes in prop::collection::vec((prop::collection::vec((0..5_usize, 0..5_usize), 1..3), 0..2_u32), 12),
    ) {
        let mirrors = mirrored.iter().map(|graph| mirror(graph, |at| at as u64));
        let dags = mirrors.chain(recipes.iter().map(|(steps, result)| built(steps, *result)));
        let dags: Vec<(String, Dag)> = dags.map(|dag| (dag.snapshot(), dag)).collect();
        for (at, (text, a)) in dags.iter().enumerate() {
            for (other, b) in dags[..at].iter().filter(|it| it.1.is_mirror() == a.is_mirror()) {
                let is_same = are_isomorphic(a, b);
                prop_assert_eq!(text == other, is_same, "{}{}", text, other);
                prop_assert_eq!(a.diff(b).is_empty(), is_same, "{}{}", text, other);
            }
        }
    }
}

#[test]
fn a_mirror_is_exactly_the_graph_and_gets_none_of_llvms_rules() {
    let dag = Dag::mirror([
        MirrorNode::new(70, "undef").result("glue"),
        MirrorNode::new(50, "undef").result("glue"),
        MirrorNode::new(3, "add")
            .result("*mut u8")
            .operand(70, 0)
            .operand(50, 0)
            .operand(3, 0)
            .root(),
        MirrorNode::new(4, "store").operand(70, 0).root(),
    ])
    .unwrap();
    snapshot!("mirror", dag);
    assert_eq!(
        (dag.node_count(), dag.verify(), parse(&dag.to_string()).verify()),
        (4, Ok(()), Ok(()))
    );
    assert_eq!(dag.clone().remove_dead_nodes(), 0);
}

#[test]
fn nodes_that_are_no_graph_are_refused() {
    let node = |id| MirrorNode::new(id, "x");
    assert_eq!(Dag::mirror([node(1), node(1)]).unwrap_err(), MirrorError::DuplicateId(1));
    let error = Dag::mirror([node(1).operand(2, 0)]).unwrap_err();
    assert_eq!(error.to_string(), "node 1 uses node 2, which was not described");
}

#[test]
fn leaves_that_print_alike_get_ids_and_the_root_its_result() {
    let [distinct, same] = [[(0, 1), (3, 1)], [(0, 0), (3, 1)]].map(|steps| built(&steps, 1));
    snapshot!("look_alikes", format!("{}{}", distinct.snapshot(), distinct.diff(&same)));
    assert_dag_eq!(distinct, distinct.snapshot());
    assert_eq!(parse(&distinct.snapshot()).root().result(), 1);
}

#[test]
fn opcodes_and_payloads_with_any_text_read_back() {
    let mut dag = Dag::new();
    let (compare, vector) = (dag.target_opcode("icmp eq"), dag.machine_opcode("Vec<T>"));
    let leaf = dag.leaf(vector, I32, Payload::Text("<a->b>".into()));
    let root = dag.node(compare, I32, [leaf, leaf]);
    dag.set_root(root);
    assert!(are_isomorphic(&dag, &parse(&dag.snapshot())), "{}", dag.snapshot());
}

#[test]
fn the_snapshot_of_a_long_chain_grows_linearly() {
    let [short, long] = [5_000, 50_000].map(|length| {
        let mut dag = Dag::new();
        let top = (0..length).fold(dag.undef(I32), |top, _| dag.node(Opcode::ABS, I32, [top]));
        dag.set_root(top);
        dag.snapshot().len()
    });
    assert!(long < 11 * short && long < 50 * 50_000, "{short} bytes, then {long}");
}

#[test]
fn a_failed_assertion_has_one_numbering() {
    let dag = parse("t40: i32 = freeze undef:i32\nt41: i32 = abs t40\nt42: i32 = add t41, t40");
    let expected = "t7: i32 = freeze undef:i32\nt8: i32 = ctpop t7\nt9: i32 = add t8, t7";
    let panic = std::panic::catch_unwind(|| assert_dag_eq!(dag, expected)).unwrap_err();
    snapshot!("failed_assertion", panic.downcast_ref::<String>().unwrap());
}
