use selection_dag::*;

#[cfg(feature = "read")]
use crate::parse;
use crate::{modern, t};

const I32: ValueType = ValueType::I32;

/// Shared values, a chain, glue, a dead node, and most of what a line can say.
pub(crate) fn sample() -> Dag {
    let mut dag = Dag::new();
    let p = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I64);
    let (x, chain) = dag.load(I32, dag.entry(), p, MemOperand::load(I32).with_pointer("%ir.p"));
    dag.set_ir_order(x, 2);
    dag.constant(0, I32);
    let seven = dag.constant(7, I32);
    let sum = dag.node(Opcode::ADD, I32, [x, seven]);
    dag.set_flags(sum, Flags::NUW | Flags::NSW);
    dag.set_divergent(sum, true);
    dag.set_location(sum, &Location::new("a.c", 3, 7).inlined_at(Location::new("b.c", 9, 0)));
    let square = dag.node(Opcode::MUL, I32, [sum, sum]);
    let (chain, glue) = dag.glued_copy_to_reg(chain, Register::physical("eax"), square, None);
    let ret = dag.target_opcode("X86ISD::RET_GLUE");
    let root = dag.node(ret, ValueType::CHAIN, [chain, glue]);
    dag.set_root(root);
    dag
}

#[cfg(feature = "read")]
#[test]
fn every_layout_in_every_dialect() {
    let dag = sample();
    for dialect in [Dialect::Classic, Dialect::Llvm20, Dialect::Llvm22] {
        for layout in [Layout::Dump, Layout::Sorted, Layout::Once, Layout::Tree, Layout::Flat] {
            let text =
                dag.display().dialect(dialect).layout(layout).ids(Ids::Persistent).to_string();
            snapshot!(format!("layout_{dialect:?}_{layout:?}").to_lowercase(), text);
            assert_eq!(
                parse(&text).display().as_read().to_string(),
                text,
                "{dialect:?} {layout:?}"
            );
        }
    }
    snapshot!("layout_verbose", modern(dag.display()).verbose(true));
}

#[test]
fn the_default_ids_follow_the_profile() {
    let text = sample().to_string();
    let marker = text.lines().find(|line| line.ends_with(": <multiple use>")).unwrap().trim_start();
    assert!(marker.starts_with(if cfg!(debug_assertions) { "t0:" } else { "0x" }), "{marker}");
}

#[cfg(feature = "read")]
#[test]
fn addresses_of_any_width_print_as_they_were_read() {
    let text = "0x1: i32 = freeze 0x7f22103409ab, 0x7f2210fedcba\n0xffffffffffffffff: i32 = add 0x1, 0x55e100000000\n";
    assert_eq!(parse(text).display().as_read().to_string(), text);
}

#[test]
fn nodes_and_values_display() {
    let dag = sample();
    assert_eq!(modern(dag.display_value(t(&dag, 4).node().value(1))).to_string(), "t4:1");
    assert_eq!(modern(dag.display_value(t(&dag, 6))).to_string(), "Constant:i32<7>");
    assert_eq!(modern(dag.display_node(t(&dag, 8))).to_string(), "t8: i32 = mul # D:1 t7, t7");
    let foreign = Dag::new().entry();
    assert_eq!(
        dag.display_node(foreign).to_string(),
        "<foreign handle: t0 belongs to another DAG>"
    );
}

#[cfg(feature = "read")]
#[test]
fn depth_indentation_colour_and_the_hook() {
    let dag = parse("t1: i32 = abs t0\nt2: i32 = abs t1\nt3: i32 = abs t2");
    let once = || dag.display().as_read().layout(Layout::Once);
    assert_eq!(once().depth(2).to_string(), "t3: i32 = abs t2\n  t2: i32 = abs t1\n");
    assert_eq!(
        once().max_indent(1).to_string(),
        "t3: i32 = abs t2\n t2: i32 = abs t1\n t1: i32 = abs t0\n"
    );
    assert_eq!(
        once().depth(1).color(true).to_string(),
        "\x1b[34mt3\x1b[0m: i32 = \x1b[1mabs\x1b[0m \x1b[33mt2\x1b[0m\n"
    );
    let uses = once()
        .start_at(t(&dag, 2))
        .annotate(|node, out| write!(out, " ; uses\n{}", node.use_count()));
    assert_eq!(uses.to_string(), "t2: i32 = abs t1 ; uses\n1\n  t1: i32 = abs t0 ; uses\n  1\n");
}

#[test]
fn an_exponential_tree_stops_at_its_budget_and_says_so() {
    let mut dag = Dag::new();
    let start = dag.undef(I32);
    let top = (0..100).fold(start, |last, _| dag.node(Opcode::ADD, I32, [last, last]));
    dag.set_root(top);
    let text = dag.display().layout(Layout::Tree).depth(100).line_budget(50).to_string();
    assert_eq!(text.lines().count(), 51);
    assert!(text.ends_with("(stopped after 50 lines; the once layout shows each node once)"));
}

#[cfg(feature = "read")]
#[test]
fn a_broken_graph_prints_every_live_node() {
    let mut dag = parse(
        "t1: i32 = abs t0\nt2: i32 = abs t1\nt3: i32 = ctpop t0\nt4: i32 = abs t3\nt5: i32 = abs t0",
    );
    let [t1, t2, t3, root] = [1, 2, 3, 5].map(|number| t(&dag, number));
    dag.edit_unchecked(t1).set_operand(0, t2);
    dag.edit_unchecked(t3).remove();
    dag.edit_unchecked(root).remove();
    for dialect in [Dialect::Classic, Dialect::Llvm22] {
        for ids in [Ids::Persistent, Ids::Canonical] {
            for layout in [Layout::Dump, Layout::Sorted, Layout::Flat] {
                let text = dag.display().dialect(dialect).ids(ids).layout(layout).to_string();
                assert_eq!(text.matches("= abs").count(), 3, "{text}");
            }
        }
    }
    let from_cycle = |layout| modern(dag.display()).layout(layout).start_at(t2).to_string();
    assert_eq!(
        (from_cycle(Layout::Once).lines().count(), from_cycle(Layout::Tree).lines().count()),
        (2, 10)
    );
    assert_eq!(dag.display().layout(Layout::Tree).to_string(), "");
}

#[test]
fn a_chain_a_million_deep_needs_no_stack() {
    const DEPTH: usize = 1_000_000;
    let work = || {
        let mut dag = Dag::new();
        let start = dag.undef(I32);
        let top = (0..DEPTH).fold(start, |last, _| dag.node(Opcode::ABS, I32, [last]));
        dag.set_root(top);
        for layout in [Layout::Dump, Layout::Once] {
            let text = modern(dag.display()).layout(layout).max_indent(2).to_string();
            assert_eq!(text.matches("= abs").count(), DEPTH);
        }
        assert_eq!(dag.verify(), Ok(()));
        dag.set_root(dag.entry());
        assert_eq!(dag.remove_dead_nodes(), DEPTH + 1);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

/// A whole dump reuses the texts of recent operands and opcodes. A line on its own has none to reuse.
#[test]
fn each_line_of_a_large_dump_is_what_its_node_prints_alone() {
    let mut dag = Dag::new();
    let mut values = vec![dag.copy_from_reg(dag.entry(), Register::virt(0), I32)];
    for number in 0..9000_usize {
        let leaf = match number % 3 {
            0 => dag.constant(number % 700, I32),
            1 => dag.external_symbol(&*"é".repeat(number % 20), I32),
            _ => dag.cond_code([CondCode::Eq, CondCode::Ne][number % 2]),
        };
        let opcode = dag.target_opcode(&format!("T::{}{}", "X".repeat(number % 30), number % 7));
        let operands = [values[number * number % values.len()], values[number], leaf];
        values
            .push(dag.add(NodeSpec::new(opcode, &[I32, I32], &operands)).value(number as u32 % 2));
    }
    for (ids, color) in [(Ids::Persistent, false), (Ids::Address, false), (Ids::Address, true)] {
        let style =
            |printer| modern(printer).ids(ids).color(color).layout(Layout::Flat).to_string();
        let nodes = dag.topological_order().into_iter().filter(|node| !dag.at(*node).is_leaf());
        let alone: Vec<_> = nodes.map(|node| style(dag.display_node(node))).collect();
        assert!(style(dag.display()).lines().eq(&alone));
    }
}
