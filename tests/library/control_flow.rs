//! Parameters, successors, statements and the labels of results, in a mirror.

use proptest::prelude::*;
use selection_dag::*;

use crate::mirror::any_name;
use crate::support::fixture;
use crate::{parse, read, seeded};

fn stored() -> String {
    fixture("stored/mirrored-code.txt")
}

fn function() -> Dag {
    let node = MirrorNode::new;
    let parameter = |id, ty| MirrorNode::parameter(id, ty).label(format!("v{id}"));
    let add = node(6, "add_overflow").result("i32").result("bool").labels(["v6", "v7"]);
    let store = node(21, "store").details("+4").location(&Location::new("a.rs", 3, 7));
    let branch = node(22, "brif").operand(6, 1).successor("block1", [(6, 0), (8, 0)]);
    Dag::mirror([
        node(2, "0").inline(),
        parameter(0, "i64").group("entry"),
        parameter(1, "i32").group("entry"),
        node(20, "jump").successor("block1", [(2, 0), (1, 0)]).group("entry").statement(),
        parameter(4, "i32").group("block1"),
        parameter(5, "i32").group("block1"),
        add.operand(4, 0).operand(5, 0).group("block1"),
        store.operand(6, 1).operand(0, 0).group("block1").statement(),
        node(8, "call").result("i32").label("v8").operand(6, 0).group("block1").statement(),
        branch.successor("exit", []).group("block1").statement(),
        node(23, "return").group("exit").statement(),
    ])
    .unwrap()
}

#[test]
fn a_function_is_written_as_it_was_stored_and_opens_whole() {
    let (dag, back) = (function(), parse(&stored()));
    assert_eq!((dag.to_string(), back.to_string()), (stored(), stored()));
    assert_eq!((back.snapshot(), back.verify()), (dag.snapshot(), Ok(())));
    let roots: Vec<&str> = back.roots().map(|root| back.at(root).name()).collect();
    assert_eq!(roots, ["jump", "store", "call", "brif", "return"]);
    assert_eq!(back.at(back.find("v7".parse().unwrap()).unwrap()).name(), "add_overflow");
}

#[test]
fn a_bad_line_is_reported_at_its_place() {
    let error = |from: &str, to: &str| {
        let found = read(stored().replace(from, to))[0].diagnostics()[0].clone();
        (found.line(), found.message().to_string())
    };
    let unclosed = "expected `, ` or the `)` that ends the arguments";
    assert_eq!(error("(0, v1)", "(0, v1"), (4, unclosed.into()));
    assert_eq!(
        error("v6, v7:", "v6, v0:"),
        (6, "expected an id that no line above defines".into())
    );
}

#[test]
fn a_diff_and_a_snapshot_see_a_changed_successor() {
    let (old, branch) = (parse(&stored()), "brif v7, block1(v6, v8), exit");
    for changed in [
        "brif v7, block1(v6, v8), entry",
        "brif v7, block1(v8, v6), exit",
        "brif v7, block1(v6), v8, exit",
        "brif v7, exit, block1(v6, v8)",
        "brif v7, block1(v6, v8), exit:()",
    ] {
        let new = read(stored().replace(branch, changed)).remove(0).into_dag();
        assert_ne!(old.snapshot(), new.snapshot());
        for match_ids in [false, true] {
            let diff = DiffOptions::new().match_ids(match_ids).diff(&old, &new).to_string();
            let lines = format!("block1:\n- {branch}\n+ {}", changed.trim_end_matches(":()"));
            assert!(diff.starts_with(&lines) && diff.lines().count() == 3, "{diff}");
        }
    }
}

#[test]
fn an_e_graphs_operands_name_its_classes() {
    let node = |id, name, class| MirrorNode::new(id, name).result("i32").group(class);
    let dag = Dag::mirror([
        node(0, "x", "e0"),
        node(1, "add", "e1").successor("e0", []).successor("e0", []),
        node(2, "mul", "e1").successor("e1", []).successor("e9", []),
    ])
    .unwrap();
    let lines = "e0:\n  t0: i32 = x\ne1:\n  t1: i32 = add e0, e0\n  t2: i32 = mul e1, e9()\n\n\n";
    assert!(dag.to_string().ends_with(lines), "{dag}");
    assert_dag_eq!(dag, dag.to_string());
}

#[test]
fn older_text_keeps_an_inline_node_that_is_named_like_a_group() {
    let dag =
        parse("SelectionDAG has 2 nodes:\nMirrored IR, roots: t1\nexit:\n  t1: () = f exit\n");
    assert_eq!(dag.at(dag.root()).operand_node(0).unwrap().payload(), None);
}

#[test]
fn an_annotated_parameter_has_a_line() {
    let dag = function();
    let text = dag.display().annotate(|node, out| write!(out, " ; {}", node.use_count()));
    assert!(text.to_string().contains("entry:\n  v0: i64 ; 1\n  v1: i32 ; 1\n  jump"), "{text}");
    assert_dag_eq!(dag, dag.display().verbose(true).to_string());
}

#[test]
fn a_branch_leads_to_the_top_of_its_blocks_frame() {
    let (svg, dot) = (function().svg().to_string(), function().dot().to_string());
    let numbers = |text: &str| -> Vec<u32> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect()
    };
    let frames = svg.lines().filter(|line| line.contains("\"cluster\""));
    let tops: Vec<u32> = frames.map(|line| numbers(line)[1]).collect();
    let wires = svg.lines().filter(|line| line.contains("stroke-width:2\"")).step_by(2);
    let ends: Vec<u32> = wires.filter_map(|line| numbers(line).pop()).collect();
    assert_eq!(ends, [tops[1], tops[1], tops[2]]);
    assert_eq!(dot.matches("dir=back").count(), 3);
}

/// Which kind of node, its name, its group, and for each operand a node and perhaps a group.
type Described = (u8, String, usize, Vec<(u64, Option<usize>)>);

fn mirror(nodes: &[Described], groups: &[String]) -> Dag {
    let node = |(id, (kind, name, group, operands)): (u64, &Described)| {
        let named = MirrorNode::new(id, name);
        let mut node = match kind {
            0 => MirrorNode::parameter(id, name).label(format!("v{id}")),
            1 => named.statement(),
            2 => named.details(name).statement(),
            3 => named.inline(),
            4 => named.result(name).root(),
            _ => named.result("a").result("b").labels([format!("v{id}"), format!("%{id}")]),
        };
        for &(def, successor) in operands {
            let def = def % nodes.len() as u64;
            let value = (def, u32::from(nodes[def as usize].0 > 4));
            node = match successor {
                Some(group) => node.successor(&groups[group], vec![value; def as usize % 3]),
                None => node.operand(value.0, value.1),
            };
        }
        groups.get(*group).iter().fold(node, |node, name| node.group(name))
    };
    Dag::mirror((0..).zip(nodes).map(node)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn any_function_reads_back_as_itself(
        nodes in prop::collection::vec((0..6_u8, any_name(), 0..4_usize,
            prop::collection::vec((0..64_u64, prop::option::of(0..3_usize)), 0..3)), 1..7),
        groups in prop::array::uniform3(any_name()),
    ) {
        let dag = mirror(&nodes, &groups);
        for text in [dag.to_string(), dag.snapshot()] {
            let back = parse(&text);
            prop_assert_eq!(back.snapshot(), dag.snapshot(), "{}", text);
            prop_assert_eq!(dag.diff(&back).to_string(), "", "{}", text);
        }
        prop_assert!(dag.svg().to_string().ends_with("</svg>\n"));
    }
}
