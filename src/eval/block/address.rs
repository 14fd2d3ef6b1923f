//! Addresses, and the objects that they point into: globals, frame objects, pooled constants and tables.

use std::rc::Rc;

use super::context::Context;
use crate::dag::Node;
use crate::eval::inputs::{Function, Object, ObjectKind, alignment_bits};
use crate::eval::term::{Bits, Sign, Term};
use crate::ir::{Opcode, Payload};

/// The memory that an address is in. No two overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// One of the target's address spaces.
    Numbered(u32),
    /// A stack temporary of the legalizer's, by its index. No pointer of the program can reach it, and it
    /// is no output of the block.
    Temporary(i32),
    /// Likewise, the arguments of a library call that only computes a value.
    Arguments,
}

#[derive(Clone, Copy)]
pub(crate) struct Address<'t> {
    pub(crate) base: Term<'t>,
    /// It wraps as the base does.
    pub(crate) offset: u64,
    pub(crate) space: Space,
    /// The input that places the object, if the address is computed from that of one.
    pub(crate) object: Option<Term<'t>>,
}

impl<'t> Address<'t> {
    /// `None` for a pointer of over 64 bits.
    pub(crate) fn new(context: &Context<'t>, pointer: Term<'t>, space: u32) -> Option<Self> {
        let width = Some(pointer.width()).filter(|width| *width <= u64::BITS)?;
        let (base, offset) = pointer.base_and_offset();
        // An index that is scaled to fit below the alignment stands beside the object in one term.
        let starts = base.summands().flat_map(|(term, factor)| {
            let top = *term.pieces().last()?;
            let is_in_place = factor == Bits::power(width, width - term.width());
            (is_in_place && matches!(context.function(top), Some(Function::Object(_))))
                .then_some(top)
        });
        let object = itertools::Itertools::exactly_one(starts).ok();
        Some(Self { base, offset: offset.clamped(), space: Space::Numbered(space), object })
    }

    fn wrap(self, offset: u64) -> u64 {
        offset & u64::MAX >> (u64::BITS - self.base.width())
    }

    pub(crate) fn plus(self, bytes: u64) -> Self {
        Self { offset: self.wrap(self.offset.wrapping_add(bytes)), ..self }
    }

    pub(crate) fn term(self) -> Term<'t> {
        if self.offset == 0 { self.base } else { self.base + self.base.like(self.offset.into()) }
    }

    /// The base and the offset, by which an address is looked up.
    pub(crate) fn key(self) -> (Term<'t>, u64) {
        (self.base, self.offset)
    }

    /// How far this is past `other`, if both have one base.
    pub(crate) fn distance_from(self, other: Self) -> Option<u64> {
        (self.base == other.base && self.space == other.space)
            .then(|| self.wrap(self.offset.wrapping_sub(other.offset)))
    }

    /// Whether the two have other bases, and may be the same byte all the same.
    pub(crate) fn may_alias(self, other: Self) -> bool {
        let are_other_objects =
            self.object.zip(other.object).is_some_and(|(ours, theirs)| ours != theirs);
        self.base != other.base
            && self.space == other.space
            && self.base.width() == other.base.width()
            && !are_other_objects
    }

    /// The offset from the start of its object.
    pub(crate) fn within_object(self) -> Option<Term<'t>> {
        Some(self.term() - start_of(self.object?, self.base.width()))
    }
}

/// The address of an object, from the input that has its high bits.
pub(crate) fn start_of(object: Term<'_>, width: u32) -> Term<'_> {
    object.terms().number(width - object.width(), 0).below(object)
}

/// The object that a leaf names, and the offset from its start.
pub(crate) fn object_of(node: Node<'_>) -> Option<(Object, i64)> {
    let (kind, name, offset): (_, Rc<str>, _) = match (node.opcode(), node.payload()?) {
        (Opcode::GLOBAL_TLS_ADDRESS | Opcode::TARGET_GLOBAL_TLS_ADDRESS, _) => return None,
        (Opcode::CONSTANT_POOL | Opcode::TARGET_CONSTANT_POOL, Payload::Global(entry)) => {
            (ObjectKind::Pool, entry.name().into(), entry.offset())
        }
        // A global prints after its type, as `ptr @g`.
        (_, Payload::Global(global)) => {
            let name =
                global.name().find(" @").map_or(global.name(), |space| &global.name()[space + 1..]);
            (ObjectKind::Global, name.into(), global.offset())
        }
        (_, Payload::External(symbol)) => {
            (ObjectKind::Global, format!("@{}", symbol.name()).into(), symbol.offset())
        }
        (_, Payload::FrameIndex(index)) => {
            (ObjectKind::Frame(*index), format!("%stack.{index}").into(), 0)
        }
        (_, Payload::JumpTable { index, .. }) => {
            (ObjectKind::Table, format!("%jump-table.{index}").into(), 0)
        }
        _ => return None,
    };
    Some((Object { kind, name }, offset))
}

impl<'t> Context<'t> {
    /// The address that a leaf names, as a pointer of `width` bits.
    pub(crate) fn address_of(&mut self, leaf: Node<'_>, width: u32) -> Option<Term<'t>> {
        self.address_in(object_of(leaf)?, width)
    }

    /// The address that a pooled constant holds, if it is one of a global. ARM's can be relative to a
    /// label, which the node that uses it adds again.
    pub(super) fn pooled_address(&mut self, text: &str, width: u32) -> Option<Term<'t>> {
        let relative =
            text.split_once("-(LPC").map(|(name, _)| name.trim_end_matches("(GOT_PREL)"));
        let name = relative.or(text.strip_prefix("ptr @"))?;
        self.address_in(
            (Object { kind: ObjectKind::Global, name: format!("@{name}").into() }, 0),
            width,
        )
    }

    fn address_in(&mut self, (object, offset): (Object, i64), width: u32) -> Option<Term<'t>> {
        if self.hides_addresses || !(u8::BITS..=u64::BITS).contains(&width) {
            return None;
        }
        let start = start_of(
            self.apply(Function::Object(object), width - alignment_bits(width), &[]),
            width,
        );
        Some(
            start
                + self
                    .terms
                    .constant(Bits::new(u64::BITS, offset as u128).resize(width, Sign::Signed)),
        )
    }

    /// The object that an address points into.
    pub(crate) fn object(&self, address: Address<'t>) -> Option<&Object> {
        let Function::Object(object) = self.function(address.object?)? else { return None };
        Some(object)
    }
}
