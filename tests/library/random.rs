//! Random DAGs, and the properties that all of them have.

use proptest::prelude::*;
use selection_dag::*;

use crate::{modern, parse, seeded};

/// A kind of node, and three numbers that choose its operands and details.
pub(crate) type Recipe = Vec<(u8, usize, usize, usize)>;

pub(crate) fn recipes() -> impl Strategy<Value = Recipe> {
    prop::collection::vec((0..12_u8, 0..64_usize, 0..64_usize, 0..64_usize), 1..40)
}

const I32: ValueType = ValueType::I32;

/// Each step gives a value and a chain, from those of two earlier steps. Step 0 is an argument.
fn sources(recipe: &Recipe, step: usize) -> [usize; 2] {
    [recipe[step - 1].1 % step, recipe[step - 1].2 % step]
}

fn make(
    dag: &mut Dag,
    (kind, n): (u8, usize),
    (x, chain): (Value, Value),
    (y, other): (Value, Value),
) -> (Value, Value) {
    let value = match kind {
        0 | 1 => dag.node([Opcode::ADD, Opcode::MUL, Opcode::XOR][n % 3], I32, [x, y]),
        2 | 3 => {
            let constant = dag.constant(n as i64 % 5 - 2, I32);
            dag.node(Opcode::SUB, I32, [x, constant])
        }
        4 => dag.constant(n * 1000, I32),
        5 => return dag.load(I32, chain, y, MemOperand::load(I32).with_pointer("%ir.\"a, t1>\"")),
        6 => return (x, dag.store(chain, x, y, MemOperand::store(I32).volatile())),
        7 => return (y, dag.token_factor([chain, other])),
        8 => {
            let (chain, glue) = dag.glued_copy_to_reg(chain, Register::physical("r0"), x, None);
            let (call, callee) =
                (dag.target_opcode("Test::CALL"), dag.external_symbol("f, t0", I32));
            let call =
                dag.add(NodeSpec::new(call, &[I32, ValueType::CHAIN], &[chain, callee, glue]));
            return (call.value(0), call.value(1));
        }
        9 => {
            let compared = dag.setcc(I32, x, y, CondCode::Ult);
            dag.set_location(
                compared,
                &Location::new("a b, c.c", 3, 7).inlined_at(Location::new("d.c", 9, 0)),
            );
            compared
        }
        10 => {
            let float = dag.float(n as f32 / 4.0, ValueType::F32);
            let rounded = dag.node(Opcode::FP_TO_SINT, I32, [float]);
            dag.add(
                NodeSpec::new(Opcode::SHL, &[I32], &[rounded, x])
                    .with_flags(Flags::NUW | Flags::NSW),
            )
            .value(0)
        }
        _ => {
            let block = dag.block(n as u32 % 3, ["", "loop"][n % 3 / 2]);
            return (x, dag.node(Opcode::BRCOND, ValueType::CHAIN, [chain, y, block]));
        }
    };
    (value, chain)
}

/// Creates the nodes in the recipe's order, or in quite another one.
pub(crate) fn build(recipe: &Recipe, is_reordered: bool) -> Dag {
    let mut dag = Dag::new();
    if is_reordered {
        dag.constant(-99, ValueType::I8);
        dag.remove_dead_nodes();
    }
    let mut made = vec![None; recipe.len() + 1];
    made[0] = Some((dag.copy_from_reg(dag.entry(), Register::virt(0), I32), dag.entry()));
    let mut pending: Vec<usize> = (1..made.len()).collect();
    while !pending.is_empty() {
        let is_ready =
            |step: &usize| sources(recipe, *step).iter().all(|source| made[*source].is_some());
        let next = if is_reordered { pending.iter().rposition(is_ready) } else { Some(0) };
        let step = pending.remove(next.unwrap());
        let ([a, b], (kind, _, _, n)) = (sources(recipe, step), recipe[step - 1]);
        made[step] = Some(make(&mut dag, (kind, n), made[a].unwrap(), made[b].unwrap()));
    }
    let (value, chain) = made[recipe.len()].unwrap();
    let root = dag.copy_to_reg(chain, Register::virt(1), value);
    dag.set_root(root);
    dag
}

/// One rewrite, which may be refused.
fn rewrite(dag: &mut Dag, (kind, a, b, c): (u8, usize, usize, usize)) {
    let values: Vec<Value> =
        dag.nodes().filter(|it| it.types()[0] == I32).map(|it| it.id().value(0)).collect();
    let is_operation =
        |value: &&Value| dag.at(**value).types() == [I32] && dag.at(**value).operands().len() == 2;
    let operations: Vec<Value> = values.iter().filter(is_operation).copied().collect();
    let [x, y, z] = [a, b, c].map(|at| values[at % values.len()]);
    let before = dag.snapshot();
    let result = match (kind, operations.get(a % operations.len().max(1))) {
        (0..3, Some(node)) => dag.update_operands(*node, [y, z]).map(drop),
        (3..5, Some(node)) => {
            dag.morph(*node, NodeSpec::new(Opcode::ADD, &[I32], &[y, z])).map(drop)
        }
        (5, _) => {
            dag.remove_dead_nodes();
            Ok(())
        }
        (6, _) => {
            let sum = dag.node(Opcode::ADD, I32, [x, y]);
            dag.replace_all_uses(z, sum)
        }
        (7, _) => dag.replace_node(x, y),
        _ => dag.replace_all_uses(x, y),
    };
    if result.is_err() && kind != 6 {
        assert_eq!(dag.snapshot(), before);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_dag_reads_back_as_the_same_graph(recipe in recipes()) {
        let dag = build(&recipe, false);
        for dialect in [Dialect::Classic, Dialect::Llvm20, Dialect::Llvm22] {
            for layout in [Layout::Dump, Layout::Sorted, Layout::Flat] {
                for ids in [Ids::Persistent, Ids::Address, Ids::Canonical] {
                    let text = dag.display().dialect(dialect).layout(layout).ids(ids).to_string();
                    let back = parse(&text);
                    prop_assert_eq!(back.snapshot(), dag.snapshot());
                    prop_assert_eq!(back.display().as_read().to_string(), text);
                }
            }
        }
    }

    #[test]
    fn a_reordered_dag_has_the_same_canonical_text_and_an_empty_diff(recipe in recipes()) {
        let (dag, reordered) = (build(&recipe, false), build(&recipe, true));
        prop_assert_eq!(dag.snapshot(), reordered.snapshot());
        prop_assert_eq!(dag.diff(&reordered).to_string(), "");
    }

    #[test]
    fn one_changed_opcode_constant_or_flag_is_one_change(recipe in recipes(), kind in 0..3, pick in 0..64_usize) {
        let (dag, mut changed) = (build(&recipe, false), build(&recipe, true));
        let fits = |node: &Node<'_>| if kind == 0 { node.constant().is_some() } else { node.operands().len() > 0 };
        let nodes: Vec<NodeId> = changed.nodes().filter(fits).map(Node::id).collect();
        prop_assume!(!nodes.is_empty());
        let node = nodes[pick % nodes.len()];
        match kind {
            0 => drop(changed.edit_unchecked(node).set_payload(Some(Payload::Int(777.into())))),
            1 => drop(changed.edit_unchecked(node).set_opcode(Opcode::UMAX)),
            _ => changed.set_flags(node, Flags::EXACT),
        }
        let diff = dag.diff(&changed);
        prop_assert!(matches!(diff.changes(), [Change::Changed(..)]), "{}\n{}", diff, modern(dag.display()));
        prop_assert_ne!(dag.snapshot(), changed.snapshot());
    }

    #[test]
    fn checked_rewrites_leave_a_dag_that_verifies(recipe in recipes(), rewrites in recipes()) {
        let built = build(&recipe, false);
        let text = modern(built.display()).to_string();
        for mut dag in [parse(&text), built] {
            for step in &rewrites {
                rewrite(&mut dag, *step);
                prop_assert_eq!(dag.verify(), Ok(()));
            }
        }
    }
}
