//! Equal nodes are one, whichever way they are found: among an operand's users or in the table.

use std::collections::HashSet;

use proptest::prelude::*;
use selection_dag::*;

use crate::seeded;

const I32: ValueType = ValueType::I32;
const OPCODES: [Opcode; 4] = [Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::XOR];

/// Asks for each node again, which must create none.
fn check_each_node_is_found(dag: &mut Dag) {
    let users = dag.nodes().filter(|node| node.operands().len() > 0);
    let nodes: Vec<_> =
        users.map(|it| (it.id(), it.opcode(), it.operands().collect::<Vec<_>>())).collect();
    let contents: HashSet<_> =
        nodes.iter().map(|(_, opcode, operands)| (opcode, operands)).collect();
    assert_eq!(contents.len(), nodes.len());
    for (id, opcode, operands) in &nodes {
        assert_eq!(dag.node(*opcode, I32, operands).node(), *id);
    }
}

#[test]
fn a_node_is_found_before_and_after_its_operands_have_many_users() {
    let mut dag = Dag::new();
    let [x, y] = [1, 2].map(|number| dag.constant(number, I32));
    dag.node(Opcode::ADD, I32, [x, y]);
    for (hub, first) in [(x, 100), (y, 200)] {
        for number in first..first + 50 {
            let other = dag.constant(number, I32);
            dag.node(Opcode::MUL, I32, [hub, other]);
            check_each_node_is_found(&mut dag);
        }
    }
}

#[test]
fn a_node_that_is_morphed_into_what_it_is_stays() {
    let mut dag = Dag::new();
    let x = dag.constant(1, I32);
    let sum = dag.node(Opcode::ADD, I32, [x, x]);
    assert_eq!(dag.morph(sum, NodeSpec::new(Opcode::ADD, &[I32], &[x, x])), Ok(sum.node()));
    assert_eq!(dag.node(Opcode::ADD, I32, [x, x]), sum);
}

#[test]
fn an_access_has_the_shared_undef_of_its_address_type_for_an_offset() {
    let check = |dag: &mut Dag, ty: ValueType| {
        let address = dag.constant(8, ty);
        let (load, _) = dag.load(I32, dag.entry(), address, MemOperand::load(I32));
        let offset = dag.at(load).operand(2).unwrap();
        assert_eq!(offset, dag.undef(ty));
        offset
    };
    let mut dag = Dag::new();
    for ty in [I32, I32, ValueType::I64, ValueType::int(24), ValueType::int(48), I32] {
        check(&mut dag, ty);
    }
    dag.remove_dead_nodes();
    let offset = check(&mut dag, I32);
    dag.morph(offset, NodeSpec::new(Opcode::UNDEF, &[I32], &[]).distinct()).unwrap();
    assert_ne!(check(&mut dag, I32), offset);
    dag.clear();
    (0..20).for_each(|number| _ = dag.constant(number, I32));
    check(&mut dag, I32);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, ..seeded() })]

    /// Most operands are among the first few nodes, which so come to have dozens of users.
    #[test]
    fn no_two_nodes_are_equal_after_rewrites_around_much_used_values(
        steps in prop::collection::vec((0..24_u8, any::<[usize; 4]>()), 400..800),
    ) {
        let mut dag = Dag::new();
        for (kind, [a, b, c, d]) in steps {
            (0..6).for_each(|number| _ = dag.constant(number, I32));
            let values: Vec<_> = dag.nodes().skip(1).map(|node| node.id().value(0)).collect();
            let pick = |at: usize| values[at / 4 % if at.is_multiple_of(4) { values.len() } else { 6 }];
            // Every eighth node is too wide to be found among its operands' users.
            let width = if d.is_multiple_of(8) { 20 } else { 2 };
            let operands: Vec<_> = [pick(a), pick(b)].into_iter().cycle().take(width).collect();
            let (node, opcode) = (values[c % values.len()], OPCODES[d / 8 % OPCODES.len()]);
            let is_leaf = dag.at(node).is_leaf();
            // A rewrite that would make a cycle is refused, which is as good a step as any.
            match kind {
                0 => _ = dag.replace_all_uses(node, operands[0]),
                1 | 2 if !is_leaf => _ = dag.update_operands(node, &operands),
                3 | 4 if !is_leaf => _ = dag.morph(node, NodeSpec::new(opcode, &[I32], &operands)),
                5 | 6 => _ = dag.remove_if_dead(node),
                _ => _ = dag.node(opcode, I32, &operands),
            }
            if a.is_multiple_of(16) {
                check_each_node_is_found(&mut dag);
            }
        }
        check_each_node_is_found(&mut dag);
    }
}
