//! Positions in the DAG's storage, each kind with a type of its own.

use std::ops::{Index, IndexMut};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub(super) u32);

        impl $name {
            #[inline]
            pub(super) fn new(position: usize) -> Self {
                Self(narrow(position))
            }

            #[inline]
            pub(super) const fn get(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_types! {
    /// A node's slot. A removed node's slot is used again, so only a [`NodeId`](super::NodeId) may
    /// be kept while nodes are created. Its order is not the order of creation.
    NodeIndex;
    /// One operand of one node, which is also one use of another.
    UseIndex;
    /// A list of result types.
    TypesIndex;
    /// A payload.
    PayloadIndex;
    /// An opcode, as one DAG numbers them.
    OpcodeIndex;
}

impl NodeIndex {
    /// A `<null>` operand, or no root.
    pub(crate) const NONE: Self = Self(u32::MAX);
    /// The entry token, which every DAG creates first.
    pub(crate) const ENTRY: Self = Self(0);

    /// A number that is close to those of the nodes that were created around the same time.
    #[inline]
    pub(crate) fn key(self) -> u64 {
        self.0.into()
    }
}

impl UseIndex {
    /// The end of a list. The pool has a spare edge there, so that linking needs no test for it.
    pub(super) const NONE: Self = Self(0);
}

impl PayloadIndex {
    pub(super) const NONE: Self = Self(u32::MAX);
}

/// A node and one of its results: a [`Value`](super::Value) that has been checked.
pub(crate) type Output = (NodeIndex, u32);

/// Narrows a position or a count. The largest `u32` is kept for "none".
#[inline]
pub(super) fn narrow(position: usize) -> u32 {
    assert!(position < u32::MAX as usize, "a DAG should hold fewer than 2^32 nodes and operands");
    position as u32
}

/// Pushes without a branch, for a condition that cannot be predicted.
#[inline]
pub(super) fn push_if(list: &mut Vec<NodeIndex>, index: NodeIndex, is_wanted: bool) {
    let len = list.len();
    list.push(index);
    list.truncate(len + usize::from(is_wanted));
}

/// A value for each node of one DAG.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeTable<T>(pub(super) Vec<T>);

impl<T> NodeTable<T> {
    /// `None` for a null or dangling operand.
    #[inline]
    pub(crate) fn get(&self, node: NodeIndex) -> Option<&T> {
        self.0.get(node.get())
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, node: NodeIndex) -> Option<&mut T> {
        self.0.get_mut(node.get())
    }

    /// The value for a node that may be newer than the table.
    #[inline]
    pub(super) fn entry(&mut self, node: NodeIndex) -> &mut T
    where
        T: Default,
    {
        if self.0.len() <= node.get() {
            self.0.resize_with(node.get() + 1, T::default);
        }
        &mut self.0[node.get()]
    }
}

impl<T> Index<NodeIndex> for NodeTable<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: NodeIndex) -> &T {
        &self.0[node.get()]
    }
}

impl<T> IndexMut<NodeIndex> for NodeTable<T> {
    #[inline]
    fn index_mut(&mut self, node: NodeIndex) -> &mut T {
        &mut self.0[node.get()]
    }
}
