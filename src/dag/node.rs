//! A borrowed view of one node.

use alloc::format;
use alloc::string::String;
use core::fmt;

use super::data::{Mark, NodeData};
use super::index::{OpcodeIndex, TypesIndex};
use super::names::Stage;
use super::{Dag, Edge, NodeId, NodeIndex, Output, Spelling, Value};
use crate::ir::{CondCode, Flags, Int, Label, MemOperand, Opcode, Payload, ValueType, quote};

/// A node, borrowed from its DAG. It displays as its line.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) dag: &'a Dag,
    pub(crate) index: NodeIndex,
    pub(crate) persistent_id: u32,
    pub(super) data: &'a NodeData,
}

/// One use of a node, as an operand of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    user: NodeId,
    operand: usize,
    value: Value,
}

impl Use {
    /// The node that has the operand.
    pub fn user(self) -> NodeId {
        self.user
    }

    /// The position among the user's operands.
    pub fn operand(self) -> usize {
        self.operand
    }

    /// The value that is used.
    pub fn value(self) -> Value {
        self.value
    }
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("operand {}, result {}", self.operand, self.value.result()))
    }
}

impl Dag {
    pub(crate) fn view(&self, index: NodeIndex) -> Node<'_> {
        self.try_view(index).expect("an index should have been checked to name a live node")
    }

    /// A register can have type glue too, but only names something.
    pub(crate) fn is_glue(&self, output: Output) -> bool {
        self.result_type(output) == Some(ValueType::GLUE)
            && !self.arena[output.node].is(Opcode::REGISTER)
            && self.conventions().has_llvm_names
    }

    /// The node at `index`, unless it is null or dangling.
    pub(crate) fn try_view(&self, index: NodeIndex) -> Option<Node<'_>> {
        let (persistent_id, data) = self.arena.get(index)?;
        Some(Node { dag: self, index, persistent_id, data })
    }
}

impl<'a> Node<'a> {
    /// The handle.
    pub fn id(self) -> NodeId {
        self.dag.handle_with_id(self.index, self.persistent_id)
    }

    /// The id that the text gave the node, or `t<N>` if it was not read from text. A leaf that the
    /// text only showed inline has none, nor has a [statement](crate::MirrorNode::statement) that was read.
    pub fn label(self) -> Option<Label> {
        (!self.is_anonymous()).then(|| self.dag.label_of(self.index))
    }

    /// The opcode.
    pub fn opcode(self) -> Opcode {
        self.dag.names.opcode(self.data.opcode)
    }

    /// The opcode as it prints, without flags or details. For a condition code, that code.
    pub fn name(self) -> &'a str {
        if self.data.is(Opcode::COND_CODE)
            && let Some(Payload::CondCode(code)) = self.payload()
        {
            return code.name();
        }
        self.dag.names.name(self.data.opcode)
    }

    /// Whether the opcode is a machine instruction. Text does not say, so there it is a guess.
    pub fn is_machine(self) -> bool {
        self.dag.names.stage(self.data.opcode) == Some(Stage::Machine)
    }

    /// False for a node that a partial graph refers to and does not define, whose opcode is
    /// [`Opcode::NOT_SHOWN`].
    pub fn is_shown(self) -> bool {
        !self.data.is(Opcode::NOT_SHOWN)
    }

    /// Whether the modern dialects write the node inline: it has no operands and is not the entry
    /// token.
    pub fn is_leaf(self) -> bool {
        self.data.operands.len() == 0
            && self.is_shown()
            && !self.data.is(Opcode::ENTRY_TOKEN)
            && !self.data.has(Mark::NotInline)
    }

    /// The type of each result.
    pub fn types(self) -> &'a [ValueType] {
        self.dag.type_lists.types(self.data.types)
    }

    /// The operands, in order.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<'a> {
        self.edges().iter().map(move |edge| self.dag.value(edge.target()))
    }

    /// The operand at `position`.
    pub fn operand(self, position: usize) -> Option<Value> {
        self.edges().get(position).map(|edge| self.dag.value(edge.target()))
    }

    /// The node of the operand at `position`, for matching patterns.
    pub fn operand_node(self, position: usize) -> Option<Self> {
        self.dag.try_view(self.edges().get(position)?.def)
    }

    /// The uses of all results, newest first. Being the root is not a use.
    pub fn uses(self) -> impl Iterator<Item = Use> + use<'a> {
        let dag = self.dag;
        dag.placed_uses_of(self.index).map(move |(operand, edge)| Use {
            user: dag.handle(edge.user),
            operand,
            value: self.id().value(edge.result),
        })
    }

    /// The operands whose nodes are live, as uses.
    pub(super) fn operand_uses(self) -> impl Iterator<Item = Use> + use<'a> {
        let live = self.operands().enumerate().filter(move |(_, value)| self.dag.contains(*value));
        live.map(move |(operand, value)| Use { user: self.id(), operand, value })
    }

    /// The number of uses of all results.
    pub fn use_count(self) -> usize {
        self.dag.use_count(self.index) as usize
    }

    /// Whether result number `result` has exactly one use, as a value must to be folded.
    pub fn has_one_use(self, result: u32) -> bool {
        self.dag.uses_of(self.index).filter(|edge| edge.result == result).take(2).count() == 1
    }

    /// The node whose glue this one uses. A schedule must put that right before this.
    pub fn glued_operand(self) -> Option<Self> {
        self.dag.try_view(self.edges().iter().rfind(|edge| self.dag.is_glue(edge.target()))?.def)
    }

    /// The node that uses this one's glue.
    pub fn glued_user(self) -> Option<Self> {
        let mut uses = self.has_glue().then(|| self.dag.uses_of(self.index))?;
        self.dag.try_view(uses.find(|edge| self.dag.is_glue(edge.target()))?.user)
    }

    /// The flags.
    pub fn flags(self) -> Flags {
        self.data.flags
    }

    /// The payload.
    pub fn payload(self) -> Option<&'a Payload> {
        self.dag.payloads.get(self.data.payload)
    }

    /// The value of a `Constant` or a `TargetConstant` that fits an `i64`, sign-extended.
    pub fn constant(self) -> Option<i64> {
        let (value, bits) = self.integer()?;
        // Text may have spelled it unsigned.
        value.clone().wrapped(bits).to_i64()
    }

    /// As [`constant`](Self::constant), but zero-extended: 255 for an `i8` of all ones.
    pub fn unsigned_constant(self) -> Option<u64> {
        let (value, bits) = self.integer()?;
        value.to_unsigned(bits as u32)
    }

    /// A constant's payload, and the width of its type.
    fn integer(self) -> Option<(&'a Int, u64)> {
        let is_constant = self.data.is(Opcode::CONSTANT) || self.data.is(Opcode::TARGET_CONSTANT);
        let Payload::Int(value) = is_constant.then(|| self.payload())?? else { return None };
        Some((value, self.types().first()?.element().bits().unwrap_or(64)))
    }

    /// The condition code that the node is, or that it has for an operand, as a `setcc` does.
    pub fn cond_code(self) -> Option<CondCode> {
        [self].into_iter().chain(self.operand_nodes()).find_map(|node| match node.payload()? {
            Payload::CondCode(code) => Some(*code),
            _ => None,
        })
    }

    /// The type that the node names, or that it has for an operand, as a `sign_extend_inreg` does.
    pub fn type_operand(self) -> Option<ValueType> {
        [self].into_iter().chain(self.operand_nodes()).find_map(|node| match node.payload()? {
            Payload::Type(ty) => Some(*ty),
            _ => None,
        })
    }

    /// The memory access; the first, if a machine node has several.
    pub fn memory(self) -> Option<&'a MemOperand> {
        self.payload()?.accesses().first()
    }

    /// Whether the value can differ between the lanes of a GPU.
    pub fn is_divergent(self) -> bool {
        self.data.has(Mark::Divergent)
    }

    /// The position of the IR instruction that the node came from.
    pub fn ir_order(self) -> Option<u32> {
        Some(self.dag.notes.get(self.index)?.ir_order).filter(|order| *order != 0)
    }

    /// The source location, as it prints.
    pub fn location_text(self) -> Option<&'a str> {
        let span = self.dag.notes.get(self.index)?.location;
        (!span.is_empty()).then(|| self.dag.notes.text(span))
    }

    /// The name of each result's type. A mirrored node's can be any text, which
    /// [`types`](Self::types) has as `Untyped`.
    pub fn type_names(self) -> impl Iterator<Item = String> + use<'a> {
        quote::type_names(self.types_text()).map(String::from)
    }

    /// The name, in quotes if it has to be.
    pub(crate) fn printed_name(self) -> &'a str {
        self.dag.names.quoted(self.data.opcode).unwrap_or_else(|| self.name())
    }

    /// What is equal for the nodes of one DAG that have the same name and types. A condition code has
    /// none, since its name is its payload's.
    pub(crate) fn kind(self) -> Option<(OpcodeIndex, TypesIndex)> {
        (!self.data.is(Opcode::COND_CODE)).then_some((self.data.opcode, self.data.types))
    }

    /// The types, joined by commas.
    pub(crate) fn types_text(self) -> &'a str {
        self.dag.type_lists.text(self.data.types)
    }

    /// Whether it has flags or a payload, or may have a note.
    pub(crate) fn has_details(self) -> bool {
        let NodeData { flags, payload, .. } = self.data;
        let has_notes = self.is_divergent() || self.dag.notes.get(self.index).is_some();
        !flags.is_empty() || payload.is_some() || has_notes
    }

    pub(crate) fn has_glue(self) -> bool {
        self.dag.type_lists.has_glue(self.data.types)
    }

    pub(crate) fn is_root(self) -> bool {
        self.dag.is_root(self.index)
    }

    /// Whether the text only showed the node inline, so that its label is made up.
    pub(crate) fn is_anonymous(self) -> bool {
        self.dag.source().is_some_and(|source| source.is_anonymous(self.persistent_id))
    }

    /// Whether the text may have left out some of the node's operands.
    pub(crate) fn is_cut(self) -> bool {
        self.spelling().is_some_and(|spelling| spelling.is_cut)
    }

    /// What the node's text had besides its content.
    pub(crate) fn spelling(self) -> Option<&'a Spelling> {
        self.dag.source()?.spelling(self.persistent_id)
    }

    pub(crate) fn edges(self) -> &'a [Edge] {
        &self.dag.edges[self.data.operands]
    }

    /// Whether the node is only there to be an operand, as a constant or the entry token is.
    pub(crate) fn is_terminal(self) -> bool {
        match self.dag.conventions().has_leaves {
            true => self.edges().is_empty() && self.is_shown(),
            false => self.is_leaf(),
        }
    }

    /// The live nodes among the operands.
    pub(crate) fn operand_nodes(self) -> impl DoubleEndedIterator<Item = Self> {
        self.edges().iter().filter_map(move |edge| self.dag.try_view(edge.def))
    }

    /// Whether the operand at `position` has type `ch`. Where the text left that node out, a
    /// chain is known by its place.
    pub(crate) fn operand_is_chain(self, position: usize) -> bool {
        let edge = &self.edges()[position];
        match self.dag.result_type(edge.target()) {
            Some(ty) => ty == ValueType::CHAIN,
            None => {
                let leads = position == 0 && self.types().contains(&ValueType::CHAIN);
                self.data.is(Opcode::TOKEN_FACTOR) || leads && !self.is_machine()
            }
        }
    }
}

impl From<Node<'_>> for NodeId {
    fn from(node: Node<'_>) -> Self {
        node.id()
    }
}
