//! What an operation without a meaning gives, and does.
//!
//! Two such operations are equal only if their names, details, types and operands are.

use itertools::Itertools;

use super::{EffectKind, Lane, Lanes, Operand, Returned, Shape, Site};
use crate::eval::term::Term;
use crate::ir::{Endian, Opcode, ValueType};

/// The width of the term that stands for a value without lanes.
pub(crate) const UNSIZED_BITS: u32 = 64;

impl<'t> Site<'_, 't> {
    /// All that tells the operation from another, besides the values of its operands.
    fn signature(&self) -> String {
        let details = match self.node.payload().filter(|_| self.depth == 0) {
            Some(payload) if payload.accesses().is_empty() => payload.to_string(),
            Some(payload) => payload
                .accesses()
                .iter()
                .map(|access| format!("<{:?}>", access.identity()))
                .collect(),
            None if !self.node.is_shown() => self.node.dag.label_of(self.node.index).to_string(),
            None => String::new(),
        };
        let operands = self.operands.iter().filter(|operand| operand.ty != ValueType::GLUE);
        let operands =
            operands.map(|operand| operand.name().unwrap_or_else(|| operand.ty.to_string()));
        format!("{} {}{details}({})", self.name, self.flags, operands.format(", "))
    }

    /// What the operation gives as its result with this `number`, if its meaning does not say.
    pub(crate) fn unknown_result(&mut self, number: usize) -> Lanes<'t> {
        let lanes = self.operands.iter().filter_map(Operand::terms).flatten().collect_vec();
        self.unknown_value(&self.signature(), number, &lanes)
    }

    /// The results of a leaf that is equal only to the one with the same `label`.
    pub(crate) fn unknown_leaf(&mut self, label: &str) -> Lanes<'t> {
        let signature = format!("{label} = {}", self.signature());
        self.further = (1..self.types.len())
            .map(|number| self.unknown_value(&signature, number, &[]))
            .collect();
        self.unknown_value(&signature, 0, &[])
    }

    /// It may be poison if an argument is. Only the node knows.
    fn unknown_value(
        &mut self,
        signature: &str,
        number: usize,
        arguments: &[Lane<'t>],
    ) -> Lanes<'t> {
        let ty = self.types.get(number).copied().unwrap_or(ValueType::UNTYPED);
        let shape = self.context.shape(ty).unwrap_or(Shape::scalar(UNSIZED_BITS));
        let (name, bits) = (
            format!("{signature}:{number}:{ty}"),
            arguments.iter().map(|lane| lane.bits).collect_vec(),
        );
        let mut value = Lane::from(self.context.opaque(self.node, &name, shape.bits(), &bits));
        let poison = self.terms().any(arguments.iter().map(|lane| lane.poison));
        if !poison.is_never_set() {
            value.poison = poison & self.context.opaque(self.node, &name, 1, &bits);
        }
        shape.recast(&[value], Endian::Little).unwrap_or_default()
    }

    /// A function of each lane that is the same in every type's vector, such as the sine.
    pub(crate) fn unknown_by_lane(&mut self) -> Option<Lanes<'t>> {
        let name = format!("{}:{}", self.name, self.ty()?.element());
        let width = self.shape()?.width;
        let each = |site: &mut Self, arguments: &[Term<'t>]| {
            Some(site.context.opaque(site.node, &name, width, arguments))
        };
        match self.operands.len() {
            1 => self.map([0], |site, arguments| each(site, &arguments)),
            _ => self.map([0, 1], |site, arguments| each(site, &arguments)),
        }
    }

    /// The first result. An operation on the chain is an effect, after which memory may hold anything.
    pub(crate) fn without_meaning(&mut self) -> Lanes<'t> {
        let (node, signature, operands) = (self.node, self.signature(), self.arguments());
        let mut arguments =
            operands.iter().flat_map(|(_, lanes)| lanes.iter().copied()).collect_vec();
        let has_chain =
            node.types().contains(&ValueType::CHAIN) && node.opcode() != Opcode::COPY_FROM_REG;
        let signature = format!(
            "{signature}{}",
            operands.iter().map(|(name, _)| name).filter(|name| name.starts_with('$')).format("")
        );
        let is_effect = self.is_effect && node.is_shown() && (has_chain || node.types().is_empty());
        if has_chain {
            let calls = self.terms().number(u32::BITS, self.past.calls.into());
            arguments.extend(
                [calls.into()]
                    .into_iter()
                    .chain(self.temporaries())
                    .chain(self.take_stack_arguments()),
            );
        }
        if is_effect || has_chain && node.memory().is_some() {
            self.add_effect(EffectKind::Unknown, signature.clone(), operands, true);
        }
        let has_glue = self.types.contains(&ValueType::GLUE) && !is_effect;
        let may_write = has_chain && (node.memory().is_none() || self.access(true).is_some());
        if has_glue || may_write {
            let identity = self.unknown_value(&signature, self.types.len(), &arguments)[0].bits;
            if has_glue {
                self.returned = Some(Returned::Unknown(identity));
            }
            if may_write {
                self.note_writer(identity, &arguments);
            }
        }
        let values = (0..self.types.len()).map(|number| match self.types[number] {
            ValueType::GLUE => Lanes::new(),
            _ => self.unknown_value(&signature, number, &arguments),
        });
        let values = values.collect_vec();
        self.give(values)
    }
}
