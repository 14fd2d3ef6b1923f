//! The ways a DAG can be written. The printer takes them as options; the reader detects them.

/// Which LLVM's syntax to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Up to LLVM 3.7: leaves have lines of their own, details follow the operands, and shared
    /// operands are marked `<multiple use>`.
    #[default]
    Classic,
    /// LLVM 3.8 to 20: leaves are written inline, and again on their own lines in a tree.
    Llvm20,
    /// LLVM 21 and later: leaves are only written inline.
    Llvm22,
}

/// Which nodes get a line, and in what order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// `SelectionDAG::dump()`: a header, then every node, operands first and the root last.
    #[default]
    Dump,
    /// As [`Dump`](Self::Dump), with the groups in topological order.
    Sorted,
    /// `SDNode::dumpr()`: the root first, then each node it reaches, once.
    Once,
    /// The tree of a `Cannot select` error: the root first, shared nodes repeated, chains left out.
    Tree,
    /// Every node in topological order, without a header or indentation.
    Flat,
}

/// How nodes are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ids {
    /// `t<N>`, in creation order. A node that was read as `t<N>` keeps that number.
    Persistent,
    /// `0x…`: the arena's base plus a stride for each persistent id. It is unique and stable, but
    /// it is a label and not a pointer. A node that was read with an address keeps it.
    Address,
    /// `t<N>`, numbered and ordered by structure alone, so equal graphs print equal text.
    ///
    /// Addresses of blocks and metadata become `0x1`, `0x2`, …, floats get all their digits, and
    /// `[ID=n]` and debug values are left out. Distinct leaves that print alike get ids, a dump names
    /// the root's result unless it is the usual one, and a very deep dump is indented less.
    Canonical,
}

/// How the text of a DAG was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Style {
    pub(crate) dialect: Dialect,
    pub(crate) layout: Layout,
    pub(crate) verbose: bool,
    /// Whether a location follows the text before it with no separator, as in LLVM 3.7.
    pub(crate) glues_locations: bool,
}

/// What differs between LLVM's DAGs and a graph that someone else owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conventions {
    /// Opcodes, details and the type `glue` mean what they mean in LLVM.
    pub(crate) has_llvm_names: bool,
    /// A node without operands is shared, and is part of its users' lines.
    pub(crate) has_leaves: bool,
    /// There can be any number of roots, which need have no result. A dump lists them.
    pub(crate) lists_roots: bool,
    /// A cycle is no fault.
    pub(crate) allows_cycles: bool,
    /// It has groups, inline nodes or its owner's ids, and so its lines have a grammar of their own.
    pub(crate) has_own_syntax: bool,
    /// That grammar also has parameters, successors and statements.
    pub(crate) has_control_flow: bool,
}

impl Conventions {
    pub(crate) const LLVM: Self = Self {
        has_llvm_names: true,
        has_leaves: true,
        lists_roots: false,
        allows_cycles: false,
        has_control_flow: false,
        has_own_syntax: false,
    };
    pub(crate) const MIRROR: Self = Self {
        has_llvm_names: false,
        has_leaves: false,
        lists_roots: true,
        allows_cycles: true,
        ..Self::LLVM
    };
    pub(crate) const MIRRORED_IR: Self = Self { has_own_syntax: true, ..Self::MIRROR };
    pub(crate) const MIRRORED_CODE: Self = Self { has_control_flow: true, ..Self::MIRRORED_IR };
}

impl Default for Conventions {
    fn default() -> Self {
        Self::LLVM
    }
}
