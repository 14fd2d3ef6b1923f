//! What provides each byte of an integer.

use std::collections::VecDeque;
use std::fmt;

use super::refusal::{Obstacle, Reason, Refusal};
use crate::dag::{Dag, Node, NodeId, NodeIndex, Output, Value};
use crate::ir::{Extension, Opcode};

/// Bounds the work on one value, so that a pass over a DAG is linear.
const MAX_NODES: usize = 512;
const MAX_BYTES: u64 = 256;

/// Where one byte of a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ByteSource {
    /// It is always zero.
    Zero,
    /// It is a byte of a loaded value.
    Load {
        /// The load.
        load: NodeId,
        /// Which of its bytes. 0 is the least significant, whatever the byte order. A vector's
        /// elements count from the first.
        byte: usize,
    },
}

/// The source of each byte of a value. It displays as a line for each.
#[derive(Clone)]
pub struct ByteProviders<'a> {
    dag: &'a Dag,
    pub(super) bytes: Vec<ByteSource>,
}

impl ByteProviders<'_> {
    /// The sources, least significant byte first.
    pub fn bytes(&self) -> &[ByteSource] {
        &self.bytes
    }
}

impl fmt::Display for ByteProviders<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes.iter().enumerate().try_for_each(|(position, source)| match source {
            ByteSource::Zero => writeln!(f, "byte {position} = zero"),
            ByteSource::Load { load, byte } => {
                writeln!(f, "byte {position} = byte {byte} of {}", self.dag.quote(load.index))
            }
        })
    }
}

impl fmt::Debug for ByteProviders<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ByteProviders").field(&self.bytes).finish()
    }
}

impl Dag {
    /// Works out what provides each byte of an integer, by looking through `or`, `shl` by whole
    /// bytes, extensions, `bswap`, loads and the elements of loaded vectors.
    ///
    /// # Errors
    /// If some byte is neither zero nor one byte of one load.
    #[track_caller]
    pub fn byte_providers(&self, value: Value) -> Result<ByteProviders<'_>, Refusal> {
        let root = self.expect_value(value);
        providers(self, root, |_| Ok(())).map_err(|obstacle| obstacle.explain(self, root.node))
    }
}

/// Which bytes of a value reach the root, and where: pairs of a byte of each.
type Demand = Vec<(usize, usize)>;

/// Goes down from the root, breadth first, so that most trees are refused within a few nodes.
/// `check_inner` sees each node below the root that the bytes pass through.
pub(super) fn providers(
    dag: &Dag,
    root: Output,
    check_inner: impl Fn(NodeIndex) -> Result<(), Obstacle>,
) -> Result<ByteProviders<'_>, Obstacle> {
    let width = byte_width(dag, root)?;
    let mut found = ByteProviders { dag, bytes: vec![ByteSource::Zero; width] };
    let mut queue =
        VecDeque::from([(root, (0..width).map(|byte| (byte, byte)).collect::<Demand>())]);
    let mut visits = 0;
    while let Some((value, demand)) = queue.pop_front() {
        visits += 1;
        if visits > MAX_NODES {
            return Obstacle::at(
                Reason::TooLarge,
                root.node,
                format!("the tree has more than {MAX_NODES} nodes"),
            );
        }
        let width = byte_width(dag, value)?;
        let node = dag.view(value.node);
        if node.opcode() == Opcode::LOAD && value.result == 0 {
            take_from_load(node, width, &demand, &mut found.bytes)?;
        } else if node.opcode() == Opcode::EXTRACT_VECTOR_ELT {
            take_from_element(node, width, demand, &mut found.bytes)?;
        } else if node.constant() == Some(0) {
            continue;
        } else {
            let demand = pass_through(node, width, demand)?;
            let sources = if node.opcode() == Opcode::OR { 2 } else { 1 };
            let operands = node.edges().iter().take(sources).filter(|_| !demand.is_empty());
            queue.extend(operands.map(|edge| (edge.target(), demand.clone())));
        }
        if value != root {
            check_inner(value.node)?;
        }
    }
    Ok(found)
}

fn byte_width(dag: &Dag, Output { node: index, result }: Output) -> Result<usize, Obstacle> {
    let Some(ty) = dag.result_type(index.output(result)) else {
        return Obstacle::at(
            Reason::UnknownByte,
            index,
            "a byte comes from a value that is not shown",
        );
    };
    match ty.bits() {
        Some(bits) if ty.is_int() && bits % 8 == 0 && bits / 8 <= MAX_BYTES => {
            Ok(bits as usize / 8)
        }
        _ => Obstacle::at(
            Reason::Type,
            index,
            format!("{ty} is not an integer of 1 to {MAX_BYTES} whole bytes"),
        ),
    }
}

/// What a node demands of its operand, or of both operands of an `or`.
fn pass_through(node: Node<'_>, width: usize, mut demand: Demand) -> Result<Demand, Obstacle> {
    let (opcode, name) = (node.opcode(), node.name());
    let unknown = |detail: String| Obstacle::at(Reason::UnknownByte, node.index, detail);
    let (sources, extends) = match (opcode, node.edges()) {
        (Opcode::OR, both @ [_, _]) => (both, false),
        (Opcode::SHL, [value, _]) | (Opcode::BSWAP, [value]) => {
            (std::slice::from_ref(value), false)
        }
        (Opcode::ZERO_EXTEND | Opcode::SIGN_EXTEND | Opcode::ANY_EXTEND, narrow @ [_]) => {
            (narrow, true)
        }
        _ => return unknown(format!("a byte comes from {name}, which is neither a load nor zero")),
    };
    let mut computed = 0;
    for source in sources {
        computed = byte_width(node.dag, source.target())?;
        if computed > width || computed < width && !extends {
            let (computed, width) = (computed * 8, width * 8);
            let detail = format!(
                "the computed width of {name}, {computed} bits, should be its type's width, {width} bits"
            );
            return Obstacle::between(Reason::WidthMismatch, [node.index, source.def], detail);
        }
    }
    match opcode {
        Opcode::SHL => {
            let bits = node.dag.try_view(node.edges()[1].def).and_then(shift_amount);
            let Some(shift) =
                bits.filter(|bits| bits % 8 == 0 && bits / 8 < width).map(|bits| bits / 8)
            else {
                return unknown(
                    "the shift is not by a constant number of whole bytes within the type".into(),
                );
            };
            demand.retain(|(byte, _)| *byte >= shift);
            demand.iter_mut().for_each(|(byte, _)| *byte -= shift);
        }
        Opcode::BSWAP => demand.iter_mut().for_each(|(byte, _)| *byte = width - 1 - *byte),
        Opcode::ANY_EXTEND if demand.iter().any(|(byte, _)| *byte >= computed) => {
            return unknown("a byte comes from the undefined bits of an any_extend".into());
        }
        Opcode::SIGN_EXTEND if demand.iter().any(|(byte, _)| *byte >= computed) => {
            return unknown("a byte comes from the copies of the sign in a sign_extend".into());
        }
        _ => demand.retain(|(byte, _)| *byte < computed),
    }
    Ok(demand)
}

/// A constant prints as signed, but an amount is not.
fn shift_amount(node: Node<'_>) -> Option<usize> {
    let bits = node.types().first()?.bits()?.min(64);
    usize::try_from(node.constant()? as u64 & u64::MAX >> (64 - bits)).ok()
}

/// `extract_vector_elt` of a loaded vector, at a constant position.
fn take_from_element(
    node: Node<'_>,
    width: usize,
    mut demand: Demand,
    bytes: &mut [ByteSource],
) -> Result<(), Obstacle> {
    let place = || {
        let load = node.operand_node(0).filter(|vector| vector.opcode() == Opcode::LOAD)?;
        let vector = node.dag.type_of(node.operand(0)?).filter(|ty| !ty.is_scalable())?;
        let (lanes, lane) =
            (vector.lanes()?, u32::try_from(node.operand_node(1)?.constant()?).ok()?);
        let is_plain = load.memory()?.extension().is_none();
        let is_whole = vector.element().bits()? == 8 * width as u64;
        (lane < lanes && is_plain && is_whole).then_some((load, lanes as usize, lane as usize))
    };
    let Some((load, lanes, lane)) = place() else {
        let detail = "a byte comes from an element that is not at a known place in a loaded vector";
        return Obstacle::at(Reason::UnknownByte, node.index, detail);
    };
    demand.iter_mut().for_each(|(byte, _)| *byte += lane * width);
    take_from_load(load, lanes * width, &demand, bytes)
}

fn take_from_load(
    load: Node<'_>,
    width: usize,
    demand: &Demand,
    bytes: &mut [ByteSource],
) -> Result<(), Obstacle> {
    let refuse = |reason, detail: String| Obstacle::at(reason, load.index, detail);
    let Some((access, size)) =
        load.memory().and_then(|access| Some((access, access.size_bytes()?)))
    else {
        return refuse(Reason::UnknownByte, "a load does not say how much it reads".into());
    };
    let loaded = access.narrow_type().and_then(|ty| ty.bits()).unwrap_or(size * 8);
    if access.extension().is_none() && loaded != width as u64 * 8 {
        let detail = format!(
            "the width of a non-extending load, {} bits, should be its memory width, {loaded} bits",
            width * 8
        );
        return refuse(Reason::LoadWidthMismatch, detail);
    }
    if loaded % 8 != 0 {
        return refuse(
            Reason::Type,
            format!("a load reads {loaded} bits, which are not whole bytes"),
        );
    }
    for &(byte, place) in demand {
        if byte as u64 >= loaded / 8 {
            if access.extension() != Some(Extension::Zero) {
                return refuse(
                    Reason::UnknownByte,
                    "a byte comes from a load's extension, which is not with zeros".into(),
                );
            }
        } else if let ByteSource::Load { load: other, .. } = bytes[place] {
            let detail = format!("byte {place} is provided twice");
            return Obstacle::between(Reason::Overlap, [load.index, other.index], detail);
        } else {
            bytes[place] = ByteSource::Load { load: load.id(), byte };
        }
    }
    Ok(())
}
