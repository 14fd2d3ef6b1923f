//! Deciding whether a tree of loads is one wide load, and which.

use std::cell::RefCell;

use itertools::Itertools;

use super::address::Address;
use super::bytes::{ByteSource, providers};
use super::refusal::{Obstacle, Reason};
use super::{Endian, WideLoad};
use crate::dag::{Dag, Edge, Node, NodeIndex, Output};
use crate::ir::{Extension, MemOperand, Opcode, Size, ValueType};

pub(super) struct Plan {
    pub(super) wide: WideLoad,
    /// The loads that go.
    pub(super) loads: Vec<NodeIndex>,
    /// The one with the lowest byte, and how far into it that is.
    pub(super) first: NodeIndex,
    pub(super) skip: i64,
}

/// A byte of the result, and where it is in memory relative to the address of some one load.
struct Placed {
    load: NodeIndex,
    within_load: i64,
    offset: i64,
}

pub(super) fn plan(dag: &Dag, root: Output, endian: Endian) -> Result<Plan, Obstacle> {
    let ty = dag.result_type(root).unwrap_or(ValueType::UNTYPED);
    if ![ValueType::I16, ValueType::I32, ValueType::I64].contains(&ty) {
        return Obstacle::at(
            Reason::Type,
            root.node,
            format!("the result is {ty}, not i16, i32 or i64"),
        );
    }
    let elements = RefCell::new(Vec::new());
    let found = providers(dag, root, |inner| {
        let is_element = dag.view(inner).opcode() == Opcode::EXTRACT_VECTOR_ELT;
        if is_element {
            elements.borrow_mut().push(inner);
        }
        check_single_use(dag, inner)
    })?;
    let elements = elements.into_inner();
    let loaded = |source: &ByteSource| match *source {
        ByteSource::Load { load, byte } => Some((load.index, byte)),
        ByteSource::Zero => None,
    };
    let loads: Vec<NodeIndex> =
        found.bytes.iter().filter_map(loaded).map(|(load, _)| load).unique().collect();
    let is_vector = |load: &&NodeIndex| dag.view(**load).types()[0].lanes().is_some();
    for vector in loads.iter().filter(is_vector) {
        check_only_users(dag, *vector, &elements)?;
    }
    if loads.len() < 2 && elements.len() < 2 {
        return Obstacle::at(
            Reason::NothingToCombine,
            root.node,
            "the bytes come from fewer than two loads",
        );
    }
    let accesses: Vec<&MemOperand> =
        loads.iter().map(|load| plain_access(dag.view(*load))).try_collect()?;

    let bytes: Vec<_> = found.bytes.iter().map_while(loaded).collect();
    if ![2, 4, 8].contains(&bytes.len())
        || found.bytes[bytes.len()..].iter().any(|byte| *byte != ByteSource::Zero)
    {
        let places =
            found.bytes.iter().positions(|source| *source != ByteSource::Zero).format(", ");
        let detail = format!("bytes {places} are loaded, which are not the low 2, 4 or 8");
        return Obstacle::at(Reason::Shape, root.node, detail);
    }
    let placed: Vec<Placed> =
        bytes.iter().map(|byte| place(dag, *byte, loads[0], endian)).try_collect()?;
    let steps = |step: i64| {
        placed.iter().tuple_windows().all(|(a, b)| b.offset.wrapping_sub(a.offset) == step)
    };
    let (order, first) = match &placed[..] {
        [first, ..] if steps(1) => (Endian::Little, first),
        [.., first] if steps(-1) => (Endian::Big, first),
        _ => {
            let lowest = placed.iter().map(|byte| byte.offset).min().unwrap_or(0);
            let offsets = placed.iter().map(|byte| byte.offset.wrapping_sub(lowest)).format(", ");
            let detail = format!(
                "the bytes are at offsets {offsets}, which are not adjacent in either order"
            );
            return Obstacle::at(Reason::NotAdjacent, root.node, detail);
        }
    };

    let in_memory = ValueType::int(8 * bytes.len() as u32);
    let needs_swap = order != endian;
    // The swap has to come before the extension.
    let ty = if needs_swap { in_memory } else { ty };
    let lowest = accesses[loads.iter().position(|load| *load == first.load).unwrap_or(0)];
    let mut access = widened(lowest, first.within_load, in_memory, &accesses);
    access.extension = (ty != in_memory).then_some(Extension::Zero);
    Ok(Plan {
        wide: WideLoad { ty, access, needs_swap },
        first: first.load,
        skip: first.within_load,
        loads,
    })
}

fn plain_access(load: Node<'_>) -> Result<&MemOperand, Obstacle> {
    let exists = |edge: &Edge| load.dag.is_live(edge.def) && load.dag.has_result(edge.target());
    let (reason, what) = match load.memory() {
        Some(access) if access.is_volatile() => (Reason::Volatile, "volatile"),
        Some(access) if access.ordering().is_some() => (Reason::Atomic, "atomic"),
        Some(access) if access.indexing().is_some() => (Reason::Indexed, "indexed"),
        Some(access) if matches!(load.edges(), operands @ [_, _, _] if operands.iter().all(exists)) =>
        {
            return Ok(access);
        }
        _ => (Reason::BrokenDag, "without a chain, an address and an offset"),
    };
    Obstacle::at(reason, load.index, format!("a load is {what}"))
}

fn check_single_use(dag: &Dag, index: NodeIndex) -> Result<(), Obstacle> {
    let mut users = dag.uses_of(index).filter(|edge| edge.result == 0).map(|edge| edge.user);
    let (newest, other) = (users.next(), users.next());
    if other.is_none() && dag.root().output() != index.output(0) {
        return Ok(());
    }
    let detail = format!("{} has another user", dag.label_of(index));
    Obstacle::between(Reason::OtherUsers, [index, newest.unwrap_or(index)], detail)
}

/// A vector's load can go only if the tree has every user of its value.
fn check_only_users(dag: &Dag, load: NodeIndex, in_tree: &[NodeIndex]) -> Result<(), Obstacle> {
    let mut users = dag.uses_of(load).filter(|edge| edge.result == 0).map(|edge| edge.user);
    let as_root = (dag.root().output() == load.output(0)).then_some(load);
    let Some(other) = users.find(|user| !in_tree.contains(user)).or(as_root) else { return Ok(()) };
    let detail = format!("{} has another user", dag.label_of(load));
    Obstacle::between(Reason::OtherUsers, [load, other], detail)
}

fn place(
    dag: &Dag,
    (index, byte): (NodeIndex, usize),
    anchor: NodeIndex,
    endian: Endian,
) -> Result<Placed, Obstacle> {
    let (load, other) = (dag.view(index), dag.view(anchor));
    if load.edges()[0].target() != other.edges()[0].target() {
        let detail = "two loads are on different chains, so a store may lie between them";
        return Obstacle::between(Reason::DifferentChains, [index, anchor], detail);
    }
    let (access, other_access) = (plain_access(load)?, plain_access(other)?);
    let address = |load: Node<'_>| Address::new(dag, load.edges()[1].target());
    let distance = address(load).distance_from(&address(other));
    let Some(distance) =
        distance.filter(|_| access.address_space() == other_access.address_space())
    else {
        return Obstacle::between(
            Reason::DifferentBases,
            [index, anchor],
            "two loads have different bases",
        );
    };
    let size =
        access.narrow_type().and_then(|ty| ty.bits()).map(|bits| bits / 8).or(access.size_bytes());
    // A vector's elements are in the same order in either kind of memory.
    let element = size.unwrap_or(1) as usize / load.types()[0].lanes().unwrap_or(1) as usize;
    let within_load = match endian {
        Endian::Little => byte as i64,
        Endian::Big => (byte / element * element + element - 1 - byte % element) as i64,
    };
    Ok(Placed { load: index, within_load, offset: distance.wrapping_add(within_load) })
}

/// The access that starts `skip` bytes into `first`. It promises only what all of `parts` did.
fn widened(first: &MemOperand, skip: i64, ty: ValueType, parts: &[&MemOperand]) -> MemOperand {
    let mut access = MemOperand {
        era: first.era,
        traits: parts.iter().fold(u8::MAX, |common, part| common & part.traits),
        size: Size::Bits(ty.bits().unwrap_or(0) as u32),
        pointer: first.pointer.clone(),
        offset: first.offset.wrapping_add(skip),
        address_space: first.address_space,
        ..MemOperand::load(ty)
    };
    let target_flags = |part: &MemOperand| part.rare.as_ref().map(|rare| rare.target_flags.clone());
    if let Some(flags) = target_flags(first).filter(|flags| !flags.is_empty())
        && parts.iter().all(|part| target_flags(part).as_ref() == Some(&flags))
    {
        access.rare.get_or_insert_default().target_flags = flags;
    }
    access.set_base_align(first.base_align());
    if first.pointer.is_none() && first.offset == 0 {
        let align = access.align();
        access.offset = 0;
        access.set_base_align(align);
    }
    access
}
