//! The load combine on generated trees, checked by the evaluator.

use proptest::prelude::*;
use selection_dag::*;

use crate::seeded;

/// The evaluator does not read alignments, so this holds each load to what it claims. The base
/// register is 8-aligned.
fn assert_true_accesses(dag: &Dag) {
    for load in dag.nodes() {
        let Some(access) = load.memory() else { continue };
        let offset = offset_of(dag, load.operand(1).unwrap());
        assert_eq!((offset % access.align(), offset), (0, access.offset() as u64), "{load}");
    }
}

fn offset_of(dag: &Dag, address: Value) -> u64 {
    let address = dag.at(address);
    match address.opcode() {
        Opcode::ADD => {
            address.operands().map(|operand| offset_of(dag, operand)).fold(0, u64::wrapping_add)
        }
        _ => address.constant().unwrap_or(0) as u64,
    }
}

#[derive(Clone, Debug)]
struct Tree {
    bytes: u32,
    loaded_bytes: u32,
    start: u32,
    order: Endian,
    choices: Vec<u32>,
    /// Moves one piece, which usually makes the tree one that must be left.
    flaw: Option<(u32, u32)>,
}

fn endians() -> impl Strategy<Value = Endian> {
    prop_oneof![Just(Endian::Little), Just(Endian::Big)]
}

fn trees() -> impl Strategy<Value = Tree> {
    let flaws = prop::option::weighted(0.4, (0..8_u32, 1..4_u32));
    (1..4_u32, 1..4_u32, 0..9_u32, endians(), prop::collection::vec(any::<u32>(), 40), flaws)
        .prop_map(|(a, b, start, order, choices, flaw)| Tree {
            bytes: 1 << a.max(b),
            loaded_bytes: 1 << b,
            start,
            order,
            choices,
            flaw,
        })
}

fn build(tree: &Tree, target: Endian) -> Dag {
    let (mut dag, ty) = (Dag::new(), ValueType::int(8 * tree.bytes));
    let mut choices = tree.choices.iter().cycle();
    let mut choose = |count: u32| choices.next().unwrap() % count;
    let base = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I64);
    let (mut pieces, mut place) = (Vec::new(), 0);
    while place < tree.loaded_bytes {
        let size = (1 << choose(3))
            .min(tree.loaded_bytes / 2)
            .min(1 << (tree.loaded_bytes - place).ilog2());
        let mut offset = tree.start
            + if tree.order == Endian::Little { place } else { tree.loaded_bytes - place - size };
        offset += tree.flaw.filter(|flaw| flaw.0 == place).map_or(0, |flaw| flaw.1);
        // The top piece may read more than it needs, and lose the rest to its shift.
        let is_top = place + size == tree.bytes && tree.order == target && choose(2) == 0;
        let read = if is_top { 2 * size } else { size };
        let Some(offset) = offset.checked_sub(if target == Endian::Big { read - size } else { 0 })
        else {
            return build(&Tree { start: tree.start + 4, ..tree.clone() }, target);
        };

        let (narrow, distance) = (ValueType::int(8 * read), dag.constant(offset, ValueType::I64));
        let address = dag.node(
            Opcode::ADD,
            ValueType::I64,
            if choose(2) == 0 { [base, distance] } else { [distance, base] },
        );
        let access =
            MemOperand::load(narrow).with_pointer("%ir.p").with_align(8).with_offset(offset.into());
        let needs_swap = size > 1 && tree.order != target;
        let mut piece = if narrow != ty && !needs_swap && choose(2) == 0 {
            dag.load(ty, dag.entry(), address, access.with_extension(Extension::Zero)).0
        } else {
            dag.load(narrow, dag.entry(), address, access).0
        };
        if needs_swap {
            piece = dag.node(Opcode::BSWAP, narrow, [piece]);
        }
        if dag.type_of(piece) != Some(ty) {
            piece = dag.node(Opcode::ZERO_EXTEND, ty, [piece]);
        }
        let shift = dag.constant(8 * place, ValueType::I8);
        pieces.push(if place == 0 { piece } else { dag.node(Opcode::SHL, ty, [piece, shift]) });
        place += size;
    }
    while pieces.len() > 1 {
        let pair = [0, 1].map(|_| pieces.swap_remove(choose(pieces.len() as u32) as usize));
        pieces.push(dag.node(Opcode::OR, ty, pair));
    }
    let root = if choose(4) == 0 { dag.node(Opcode::BSWAP, ty, [pieces[0]]) } else { pieces[0] };
    dag.set_root(root);
    dag.remove_dead_nodes();
    dag
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn the_combine_keeps_the_value(tree in trees(), target in endians()) {
        let before = build(&tree, target);
        let mut dag = before.clone();
        LoadCombine::new(target).run(&mut dag);
        assert_dag_refines!(before, dag, Evaluator::new().endian(target).inputs(8));
        assert_true_accesses(&dag);
        prop_assert_eq!(dag.verify(), Ok(()));
        prop_assert_eq!(dag.remove_dead_nodes(), 0);
        if tree.flaw.is_none() {
            prop_assert_eq!(dag.nodes().filter(|node| node.memory().is_some()).count(), 1, "{}", dag.snapshot());
        }
    }
}
