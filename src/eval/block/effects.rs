//! Registers, branches, calls, and the other effects of a block.

use itertools::Itertools;

use super::order::Event;
use super::{Address, Content, Lane, Lanes, Operand, Past, Returned, Site, Space};
use crate::dag::Node;
use crate::ir::{Endian, Opcode, Payload, ValueType};

pub(crate) struct RegisterWrite<'t> {
    pub(crate) node: Node<'t>,
    pub(crate) name: String,
    /// After how many calls. That is 0 for a virtual register, which no call changes.
    pub(crate) calls: u32,
    pub(crate) value: Operand<'t>,
    /// False if it only serves another node, which has it for an operand.
    pub(crate) is_output: bool,
    event: Event,
}

pub(crate) struct Branch<'t> {
    pub(crate) node: Node<'t>,
    /// One bit.
    pub(crate) condition: Lane<'t>,
    /// 64 bits, which tell the successors apart.
    pub(crate) target: Lane<'t>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EffectKind {
    Return,
    Call,
    /// A call that the legalizer may have made, for a node that had no effect or another one.
    LibraryCall,
    /// The start or the end of a call's frame.
    Frame,
    /// A volatile or atomic access.
    Access,
    /// A node without a meaning.
    Unknown,
}

pub(crate) struct Effect<'t> {
    pub(crate) node: Node<'t>,
    pub(crate) kind: EffectKind,
    /// What it is. Two effects correspond only if this is the same.
    pub(crate) title: String,
    /// Each with its name.
    pub(crate) operands: Vec<(String, Lanes<'t>)>,
    /// The address and the length of an access.
    pub(crate) access: Option<(Address<'t>, u64)>,
    /// What a tail call of a known function returns.
    pub(crate) result: Option<Lane<'t>>,
    /// Whether memory and physical registers are new inputs after it.
    pub(crate) is_call: bool,
    pub(crate) event: Event,
    pub(crate) past: Past,
}

impl<'t> Operand<'t> {
    /// The lanes, or what stands for a value that has none.
    pub(crate) fn terms(&self) -> Option<Lanes<'t>> {
        match &self.content {
            Content::Lanes(lanes) => Some((**lanes).into()),
            Content::Unsized(term) | Content::Returned(Returned::Unknown(term)) => {
                Some([Lane::from(*term)].into())
            }
            Content::Returned(Returned::Value(lane, _)) => Some([*lane].into()),
            _ => None,
        }
    }

    /// The text of an operand that is no value.
    pub(crate) fn name(&self) -> Option<String> {
        match &self.content {
            Content::Condition(code) => Some(code.to_string()),
            Content::Type(ty) => Some(ty.to_string()),
            Content::Name => self.node().map(|leaf| {
                leaf.payload()
                    .map_or(leaf.name().into(), |payload| payload.to_string().trim().into())
            }),
            _ => None,
        }
    }
}

impl<'t> Site<'_, 't> {
    /// A new event, and what comes before it.
    pub(super) fn event(&mut self) -> (Event, Past) {
        let (event, before) = (self.block.event_count, self.past.clone());
        self.block.event_count += 1;
        self.past.add(event);
        (event, before)
    }

    /// The number of calls after which a register is read or written here.
    pub(crate) fn calls_for(&self, register: &str) -> u32 {
        let is_virtual = register
            .trim_start_matches("%vreg")
            .trim_start_matches('%')
            .starts_with(|c: char| c.is_ascii_digit());
        if is_virtual { 0 } else { self.past.calls }
    }

    /// Whether a register that is read as another type is known to have the same low bits, with lane 0
    /// lowest. x87 and PowerPC hold all floats in one format, so that a copy converts. A target without
    /// meanings may keep a scalar in any lane, and if it is big-endian, number its lanes from either end.
    pub(crate) fn copies_bits(&mut self, from: ValueType, to: ValueType) -> bool {
        let is_wide_float = |ty| [ValueType::F32, ValueType::F64, ValueType::F80].contains(&ty);
        if is_wide_float(from) && is_wide_float(to) {
            return from == to;
        }
        self.context.family().is_some()
            || from.bits() == to.bits()
                && (from.lanes() == to.lanes() || self.context.endian() == Endian::Little)
    }

    pub(crate) fn write_register(&mut self, name: &str, value: Operand<'t>, is_output: bool) {
        let (calls, (event, _)) = (self.calls_for(name), self.event());
        self.block.writes_by_name.entry_ref(name).or_default().push(self.block.writes.len());
        self.block.writes.push(RegisterWrite {
            node: self.node,
            name: name.into(),
            calls,
            value,
            is_output,
            event,
        });
    }

    fn last_write(&self, name: &str) -> Option<usize> {
        let is_current = |write: &RegisterWrite<'t>| {
            self.past.has(write.event) && write.calls == self.calls_for(name)
        };
        self.block
            .writes_by_name
            .get(name)?
            .iter()
            .copied()
            .rfind(|position| is_current(&self.block.writes[*position]))
    }

    /// What the block has last put in a register.
    pub(crate) fn written(&self, name: &str) -> Option<Operand<'t>> {
        Some(self.block.writes[self.last_write(name)?].value.clone())
    }

    /// The copies to registers that are glued to the node, in their order. They are then no outputs.
    pub(crate) fn take_glued_copies(&mut self) -> Vec<(String, Operand<'t>)> {
        /// No target has more registers for arguments, and it ends a cycle of glue.
        const MOST_ARGUMENTS: usize = 256;
        let copies = std::iter::successors(self.node.glued_operand(), |copy| copy.glued_operand());
        let mut found = Vec::new();
        for copy in
            copies.take(MOST_ARGUMENTS).take_while(|copy| copy.opcode() == Opcode::COPY_TO_REG)
        {
            if let Some(write) =
                self.block.writes.iter_mut().rfind(|write| write.node.index == copy.index)
            {
                write.is_output &= match copy.operand_node(1).and_then(Node::payload) {
                    Some(Payload::Register(register)) => register.virtual_number().is_some(),
                    _ => false,
                };
                found.push((write.name.clone(), write.value.clone()));
            }
        }
        found.reverse();
        found
    }

    /// The values that the operation takes: its operands, and the registers that it names or is glued to.
    pub(crate) fn arguments(&mut self) -> Vec<(String, Lanes<'t>)> {
        let mut registers = self.take_glued_copies();
        let has_copies = !registers.is_empty();
        for name in self.operands.iter().filter_map(|operand| Some(operand.register()?.to_string()))
        {
            if let Some(position) = self.last_write(&name) {
                self.block.writes[position].is_output &= !name.starts_with('$');
                registers.push((name, self.block.writes[position].value.clone()));
            }
        }
        let values =
            self.operands.iter().filter(|operand| operand.ty != ValueType::GLUE || !has_copies);
        let numbered = values
            .filter_map(Operand::terms)
            .enumerate()
            .map(|(number, lanes)| (format!("operand {number}"), lanes));
        let registers =
            registers.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).dedup_by(|a, b| a.0 == b.0);
        numbered.chain(registers.filter_map(|(name, value)| Some((name, value.terms()?)))).collect()
    }

    /// What a library call has been given on the stack, in the order of the addresses.
    pub(crate) fn stack_arguments(&self) -> Vec<Lane<'t>> {
        let stores =
            self.block.memory.stores.iter().filter(|store| {
                store.address.space == Space::Arguments && self.past.has(store.event)
            });
        stores
            .sorted_by_key(|store| store.address.offset)
            .flat_map(|store| store.bytes.iter().copied())
            .collect()
    }

    /// As [`stack_arguments`](Self::stack_arguments), and no later call has those.
    pub(crate) fn take_stack_arguments(&mut self) -> Vec<Lane<'t>> {
        let arguments = self.stack_arguments();
        self.block
            .memory
            .stores
            .retain(|store| store.address.space != Space::Arguments || !self.past.has(store.event));
        arguments
    }

    pub(crate) fn add_effect(
        &mut self,
        kind: EffectKind,
        title: String,
        operands: Vec<(String, Lanes<'t>)>,
        is_call: bool,
    ) -> &mut Effect<'t> {
        let (event, past) = self.event();
        self.past.calls += u32::from(is_call);
        self.block.calls = self.block.calls.max(self.past.calls);
        let position = self.block.effects.len();
        self.block.effects.push(Effect {
            node: self.node,
            kind,
            title,
            operands,
            access: None,
            result: None,
            is_call,
            event,
            past,
        });
        &mut self.block.effects[position]
    }

    /// A call or a return, with all its operands.
    pub(crate) fn leave(&mut self, kind: EffectKind, what: &str) -> &mut Effect<'t> {
        let operands = self.arguments();
        let names =
            self.operands.iter().filter_map(|operand| Some(operand.register()?.to_string()));
        let values = operands.iter().filter(|(name, _)| name.starts_with("operand")).count();
        let title = format!(
            "{what}({})",
            std::iter::repeat_n("_".into(), values).chain(names.sorted()).format(", ")
        );
        self.add_effect(kind, title, operands, true)
    }

    /// Goes to the block at operand `block`, if the one-bit `condition` is set and no branch before is taken.
    pub(crate) fn branch(&mut self, condition: Lane<'t>, block: usize) -> Option<Lanes<'t>> {
        let Payload::Block { address, .. } = self.operands.get(block)?.node()?.payload()? else {
            return None;
        };
        self.go_to(condition, self.terms().number(u64::BITS, (*address).into()).into())
    }

    pub(crate) fn go_to(&mut self, mut condition: Lane<'t>, target: Lane<'t>) -> Option<Lanes<'t>> {
        // LLVM drops a `freeze` before a branch, since one on poison goes one way or the other.
        if self.block.options.is_new && !self.block.options.ignores_flags {
            condition = self.frozen(condition).into();
        }
        self.block.branches.push(Branch { node: self.node, condition, target });
        self.done()
    }
}
