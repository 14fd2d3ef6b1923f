//! Creating nodes.

use alloc::boxed::Box;
use alloc::{format, vec};

use itertools::Itertools;

use super::data::{Mark, NodeData};
use super::index::OpcodeIndex;
use super::last_offset::LastOffset;
use super::names::Stage;
use super::{Dag, NodeId, NodeIndex, Update, Value};
use crate::ir::{
    CondCode, Flags, Float, Int, MemOperand, Opcode, Payload, Register, Symbol, ValueType,
};

/// The content of any node, for [`Dag::add`] and [`Dag::morph`].
///
/// ```
/// use selection_dag::{Dag, Flags, NodeSpec, Opcode, ValueType};
///
/// let mut dag = Dag::new();
/// let x = dag.constant(7, ValueType::I32);
/// let types = [ValueType::I32, ValueType::I1];
/// let sum = dag.add(NodeSpec::new(Opcode::UADDO, &types, &[x, x]).with_flags(Flags::NSW));
/// assert_eq!(dag.type_of(sum.value(1)), Some(ValueType::I1));
/// ```
#[derive(Clone, Debug)]
pub struct NodeSpec<'a> {
    pub(super) opcode: Opcode,
    pub(super) types: &'a [ValueType],
    pub(super) operands: &'a [Value],
    pub(super) flags: Flags,
    pub(super) payload: Option<Payload>,
    pub(super) is_distinct: bool,
}

impl<'a> NodeSpec<'a> {
    /// A node with one result of each of `types`, and without flags or a payload.
    pub fn new(opcode: Opcode, types: &'a [ValueType], operands: &'a [Value]) -> Self {
        Self { opcode, types, operands, flags: Flags::NONE, payload: None, is_distinct: false }
    }

    /// Sets the flags.
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// Sets the payload.
    #[must_use]
    pub fn with_payload(self, payload: impl Into<Payload>) -> Self {
        Self { payload: Some(payload.into()), ..self }
    }

    /// Exempts the node from CSE: it is always a new one, and is never merged with another.
    #[must_use]
    pub fn distinct(self) -> Self {
        Self { is_distinct: true, ..self }
    }

    /// Sets the payload to these accesses, if there are any. Only a machine node may have several.
    #[must_use]
    pub fn with_memory(self, accesses: impl IntoIterator<Item = MemOperand>) -> Self {
        match accesses.into_iter().at_most_one() {
            Ok(None) => self,
            Ok(Some(access)) => self.with_payload(access),
            Err(several) => self.with_payload(Payload::MachineMemory(several.collect())),
        }
    }
}

/// Builders. Each returns the existing node if there is an equal one.
impl Dag {
    /// Any node.
    ///
    /// As in LLVM, nodes that produce glue are never shared, a node that is asked for again keeps
    /// only the flags common to both requests, and two accesses that differ only in what is known
    /// about their address are one node.
    ///
    /// # Panics
    /// If the node has no result, or its opcode was declared in another DAG only.
    #[track_caller]
    pub fn add(&mut self, spec: NodeSpec<'_>) -> NodeId {
        self.add_inline(spec).node()
    }

    /// [`add`](Self::add), as a copy of which each common builder knows the number of operands and the
    /// kind of payload. It returns the first result. What it calls is inlined too, for speed.
    #[inline(always)]
    #[track_caller]
    fn add_inline(&mut self, spec: NodeSpec<'_>) -> Value {
        let NodeSpec { types, operands, flags, .. } = spec;
        let mut node = self.describe(&spec);
        let payload = self.fit_payload(node.opcode, types, spec.payload);
        for operand in operands {
            self.expect_value(*operand);
        }

        self.prepare_cse();
        let (index, id) = (self.arena.next_index(), self.arena.next_id());
        let outcome = self.record_with((index, id), &node, payload.as_ref(), operands);
        if let Some(equal) = outcome.mark(&mut node) {
            self.absorb(equal, flags, payload.as_ref());
            return self.value(equal.output(0));
        }

        if self.arena.is_full() {
            self.grow();
        }
        node.set(Mark::Divergent, self.has_divergence && self.any_divergent(operands));
        node.payload = self.payloads.replace(None, payload);
        node.operands = self.edges.allocate(operands.len());
        self.arena.insert(node);
        self.link_operands(index, node.operands, operands.iter().map(|operand| operand.output()));
        self.rank_new_node(index);
        if !operands.is_empty() {
            self.notes.take_current_location(index);
        }
        self.report(index, Update::Created);
        self.handle_with_id(index, id).value(0)
    }

    /// A node like one of another DAG, with these operands. `None` if that has no result.
    pub(crate) fn add_like(&mut self, like: super::Node<'_>, operands: &[Value]) -> Option<NodeId> {
        let opcode = match like.dag.names.stage(like.data.opcode) {
            Some(stage) => {
                let index = self.names.declare(like.name(), stage, like.dag.conventions());
                self.names.opcode(index)
            }
            None => like.opcode(),
        };
        let spec = NodeSpec::new(opcode, like.types(), operands).with_flags(like.flags());
        (!like.types().is_empty())
            .then(|| self.add(NodeSpec { payload: like.payload().cloned(), ..spec }))
    }

    /// A node that stands for two keeps only the promises that both made.
    pub(super) fn absorb(&mut self, survivor: NodeIndex, flags: Flags, payload: Option<&Payload>) {
        let NodeData { flags: own, payload: stored, .. } = self.arena[survivor];
        if !flags.contains(own) {
            self.store_flags(survivor, own & flags);
        }
        if let Some(Payload::Memory(theirs)) = payload
            && let Some(Payload::Memory(ours)) = self.payloads.get_mut(stored)
        {
            ours.refine(theirs);
        }
    }

    /// The stored form of a spec's opcode, types and flags.
    #[track_caller]
    #[inline(always)]
    pub(super) fn describe(&mut self, spec: &NodeSpec<'_>) -> NodeData {
        assert!(
            !spec.types.is_empty(),
            "a node should have at least one result: {:?}",
            spec.opcode
        );
        let mut node =
            NodeData::new(self.names.index(spec.opcode), self.type_lists.intern(spec.types));
        node.flags = spec.flags;
        node.set(Mark::Distinct, spec.is_distinct);
        node
    }

    /// Brings a payload to the one form that a node of this kind gives it.
    #[inline(always)]
    pub(super) fn fit_payload(
        &self,
        opcode: OpcodeIndex,
        types: &[ValueType],
        payload: Option<Payload>,
    ) -> Option<Payload> {
        let ty = types.first().copied().unwrap_or(ValueType::UNTYPED);
        Some(match (payload?, ty.element().bits()) {
            (Payload::Int(value), Some(bits)) => Payload::Int(value.wrapped(bits)),
            (Payload::Float(value), _) => Payload::Float(value.rounded(ty)),
            (Payload::Memory(access), _) if self.names.stage(opcode) == Some(Stage::Machine) => {
                Payload::MachineMemory(Box::new([*access]))
            }
            (other, _) => other,
        })
    }

    #[cold]
    fn any_divergent(&self, operands: &[Value]) -> bool {
        operands.iter().any(|operand| {
            let node = self.at(*operand);
            let is_copy = matches!(node.opcode(), Opcode::COPY_TO_REG | Opcode::COPY_FROM_REG);
            match self.type_of(*operand) {
                Some(ValueType::CHAIN) => false,
                Some(ValueType::GLUE) if is_copy => false,
                _ => node.is_divergent(),
            }
        })
    }

    /// A node with one result and no payload.
    #[track_caller]
    pub fn node(&mut self, opcode: Opcode, ty: ValueType, operands: impl AsRef<[Value]>) -> Value {
        self.add_inline(NodeSpec::new(opcode, &[ty], operands.as_ref()))
    }

    /// A node with one result, a payload and no operands.
    #[track_caller]
    pub fn leaf(&mut self, opcode: Opcode, ty: ValueType, payload: Payload) -> Value {
        self.add(NodeSpec::new(opcode, &[ty], &[]).with_payload(payload)).value(0)
    }

    /// An integer constant. Bits beyond the type's width are dropped.
    pub fn constant(&mut self, value: impl Into<Int>, ty: ValueType) -> Value {
        let payload = Payload::Int(value.into());
        self.add_inline(NodeSpec::new(Opcode::CONSTANT, &[ty], &[]).with_payload(payload))
    }

    /// An integer constant that selection leaves alone: an instruction's immediate.
    pub fn target_constant(&mut self, value: impl Into<Int>, ty: ValueType) -> Value {
        self.leaf(Opcode::TARGET_CONSTANT, ty, Payload::Int(value.into()))
    }

    /// A floating-point constant, rounded to the type.
    pub fn float(&mut self, value: impl Into<Float>, ty: ValueType) -> Value {
        self.leaf(Opcode::CONSTANT_FP, ty, Payload::Float(value.into()))
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: ValueType) -> Value {
        self.node(Opcode::UNDEF, ty, [])
    }

    /// A register, as an operand.
    #[inline]
    pub fn register(&mut self, register: Register, ty: ValueType) -> Value {
        self.add_inline(NodeSpec::new(Opcode::REGISTER, &[ty], &[]).with_payload(register))
    }

    /// A condition code, as an operand.
    pub fn cond_code(&mut self, code: CondCode) -> Value {
        self.leaf(Opcode::COND_CODE, ValueType::CHAIN, Payload::CondCode(code))
    }

    /// A type, as an operand.
    pub fn type_operand(&mut self, ty: ValueType) -> Value {
        self.leaf(Opcode::VALUE_TYPE, ValueType::CHAIN, Payload::Type(ty))
    }

    /// The address of a global, which is named as in IR: `ptr @table`.
    pub fn global_address(&mut self, global: impl Into<Symbol>, ty: ValueType) -> Value {
        self.leaf(Opcode::GLOBAL_ADDRESS, ty, Payload::global(global))
    }

    /// The address of a symbol outside the module, such as `memcpy`.
    pub fn external_symbol(&mut self, symbol: impl Into<Symbol>, ty: ValueType) -> Value {
        self.leaf(Opcode::EXTERNAL_SYMBOL, ty, Payload::external(symbol))
    }

    /// The address of a stack slot.
    pub fn frame_index(&mut self, index: i32, ty: ValueType) -> Value {
        self.leaf(Opcode::FRAME_INDEX, ty, Payload::FrameIndex(index))
    }

    /// A basic block, as a branch's operand. Its number prints where LLVM has an address, which
    /// snapshots leave out, so a block without a name is called `bb.NUMBER`.
    pub fn block(&mut self, number: u32, name: &str) -> Value {
        let name = if name.is_empty() { format!("bb.{number}") } else { name.into() };
        let payload = Payload::Block { name: Some(name.into()), address: number.into() };
        self.leaf(Opcode::BASIC_BLOCK, ValueType::CHAIN, payload)
    }

    /// A comparison whose result has type `ty`.
    #[track_caller]
    pub fn setcc(&mut self, ty: ValueType, left: Value, right: Value, code: CondCode) -> Value {
        let code = self.cond_code(code);
        self.node(Opcode::SETCC, ty, [left, right, code])
    }

    /// A chain that comes after all of `chains`. One chain stands for itself, and none for the
    /// entry token.
    #[track_caller]
    pub fn token_factor(&mut self, chains: impl AsRef<[Value]>) -> Value {
        match chains.as_ref() {
            [] => self.entry(),
            [only] => self.value(self.expect_value(*only)),
            several => self.node(Opcode::TOKEN_FACTOR, ValueType::CHAIN, several),
        }
    }

    /// The value in a register. The node's result 1 is its chain.
    #[track_caller]
    #[inline]
    pub fn copy_from_reg(&mut self, chain: Value, register: Register, ty: ValueType) -> Value {
        let operands = [chain, self.register(register, ty)];
        let types = [ty, ValueType::CHAIN];
        self.add_inline(NodeSpec::new(Opcode::COPY_FROM_REG, &types, &operands))
    }

    /// The value in a register right after `glue`'s producer, such as a call's result. The node's
    /// results 1 and 2 are its chain and its glue.
    #[track_caller]
    pub fn glued_copy_from_reg(
        &mut self,
        chain: Value,
        register: Register,
        ty: ValueType,
        glue: Value,
    ) -> Value {
        let operands = [chain, self.register(register, ty), glue];
        let types = [ty, ValueType::CHAIN, ValueType::GLUE];
        self.add(NodeSpec::new(Opcode::COPY_FROM_REG, &types, &operands)).value(0)
    }

    /// Puts a value in a register, and returns the chain.
    #[track_caller]
    pub fn copy_to_reg(&mut self, chain: Value, register: Register, value: Value) -> Value {
        let operands = [chain, self.register(register, self.operand_type(value)), value];
        self.node(Opcode::COPY_TO_REG, ValueType::CHAIN, operands)
    }

    /// Puts a value in a register right after `glue`'s producer, if there is one. Returns the
    /// chain, and the glue for the next copy, call or return.
    #[track_caller]
    pub fn glued_copy_to_reg(
        &mut self,
        chain: Value,
        register: Register,
        value: Value,
        glue: Option<Value>,
    ) -> (Value, Value) {
        let mut operands = vec![chain, self.register(register, self.operand_type(value)), value];
        operands.extend(glue);
        let types = [ValueType::CHAIN, ValueType::GLUE];
        let copy = self.add(NodeSpec::new(Opcode::COPY_TO_REG, &types, &operands));
        (copy.value(0), copy.value(1))
    }

    /// An unindexed load that produces a `ty`. Returns the value and the chain.
    ///
    /// Equal loads on one chain are one node, even if volatile: put each of those on the chain of
    /// the one before. Other loads should share a chain, which lets them be combined.
    #[track_caller]
    #[inline]
    pub fn load(
        &mut self,
        ty: ValueType,
        chain: Value,
        address: Value,
        access: MemOperand,
    ) -> (Value, Value) {
        let operands = [chain, address, self.no_offset(address)];
        let types = [ty, ValueType::CHAIN];
        let load =
            self.add_inline(NodeSpec::new(Opcode::LOAD, &types, &operands).with_payload(access));
        (load, load.node().value(1))
    }

    /// An unindexed store. Returns the chain.
    #[track_caller]
    #[inline]
    pub fn store(
        &mut self,
        chain: Value,
        value: Value,
        address: Value,
        access: MemOperand,
    ) -> Value {
        let operands = [chain, value, address, self.no_offset(address)];
        self.add_inline(
            NodeSpec::new(Opcode::STORE, &[ValueType::CHAIN], &operands).with_payload(access),
        )
    }

    /// The `undef` that an unindexed access has for an offset.
    #[track_caller]
    fn no_offset(&mut self, address: Value) -> Value {
        let known = self.last_offset.for_address(self, self.expect_value(address));
        let offset = known.unwrap_or_else(|| self.undef(self.operand_type(address)));
        self.last_offset = LastOffset::new(offset);
        offset
    }

    /// A value's type, or `Untyped` where the text did not show it.
    #[track_caller]
    fn operand_type(&self, value: Value) -> ValueType {
        self.result_type(self.expect_value(value)).unwrap_or(ValueType::UNTYPED)
    }
}
