//! What the DAGs of a block show of each other.

use std::cell::OnceCell;

use hashbrown::HashSet;

use super::digits::Digits;
use super::{Shape, object_of};
use crate::dag::{Dag, Node};
use crate::ir::Payload;

pub(crate) struct Surroundings<'t> {
    block: &'t [&'t Dag],
    /// The frame objects of the DAG that was built first. Any other is a temporary.
    pub(super) frames: HashSet<i32>,
    pub(crate) digits: Digits<'t>,
    pointer_width: OnceCell<Option<u32>>,
}

impl<'t> Surroundings<'t> {
    /// `block` has the DAGs of the block, the one that was first built first.
    pub(crate) fn new(block: &'t [&'t Dag]) -> Self {
        let frame = |node: Node<'_>| match node.payload()? {
            Payload::FrameIndex(index) => Some(*index),
            _ => None,
        };
        let frames =
            block.iter().take(1).flat_map(|first| first.nodes()).filter_map(frame).collect();
        Self { block, frames, digits: Digits::new(block), pointer_width: OnceCell::new() }
    }

    /// The width of an object's address before selection, after which it may be typed as a displacement.
    pub(crate) fn pointer_width(&self) -> Option<u32> {
        *self.pointer_width.get_or_init(|| {
            let unselected = self.block.iter().filter(|dag| !dag.nodes().any(Node::is_machine));
            let leaf =
                unselected.flat_map(|dag| dag.nodes()).find(|node| object_of(*node).is_some())?;
            Some(Shape::of(*leaf.types().first()?, 1)?.width)
        })
    }
}
