//! The spelling of a memory operand, in each era.

use super::{AtomicOrdering, Era, Extension, Indexing, MemOperand, Size, Trait};
use crate::ir::Sink;
use crate::ir::spell::display_by_spelling;

// Each table is in the order of its enum, and serves the reader too.

impl Trait {
    pub(crate) const WORDS: [(Self, &str); 4] = [
        (Self::Volatile, "volatile "),
        (Self::NonTemporal, "non-temporal "),
        (Self::Dereferenceable, "dereferenceable "),
        (Self::Invariant, "invariant "),
    ];
}

impl AtomicOrdering {
    pub(crate) const WORDS: [(Self, &str); 6] = [
        (Self::Unordered, "unordered "),
        (Self::Monotonic, "monotonic "),
        (Self::Acquire, "acquire "),
        (Self::Release, "release "),
        (Self::AcqRel, "acq_rel "),
        (Self::SeqCst, "seq_cst "),
    ];
}

impl Extension {
    pub(crate) const WORDS: [(Self, &str); 3] =
        [(Self::Any, ", anyext from "), (Self::Sign, ", sext from "), (Self::Zero, ", zext from ")];
}

impl Indexing {
    pub(crate) const WORDS: [(Self, &str); 4] = [
        (Self::PreInc, ", <pre-inc>"),
        (Self::PreDec, ", <pre-dec>"),
        (Self::PostInc, ", <post-inc>"),
        (Self::PostDec, ", <post-dec>"),
    ];
}

impl MemOperand {
    /// The access, then the conversion, the indexing and the suffixes.
    pub(crate) fn spell(&self, out: &mut impl Sink) {
        self.spell_access(out);
        if let Some(ty) = self.narrow_type() {
            out.text(
                self.extension.map_or(", trunc to ", |kind| Extension::WORDS[kind as usize].1),
            );
            ty.spell(out);
        }
        if let Some(indexing) = self.indexing {
            out.text(Indexing::WORDS[indexing as usize].1);
        }
        if let Some(rare) = &self.rare {
            out.text(&rare.suffixes);
        }
    }

    pub(crate) fn spell_access(&self, out: &mut impl Sink) {
        if self.era == Era::Bracketed {
            return self.spell_bracketed(out);
        }
        out.text("(");
        self.spell_kind(out);
        self.spell_size(out);
        if self.pointer.is_some() || self.offset != 0 {
            out.text(self.preposition());
            out.text(self.pointer().unwrap_or("unknown-address"));
        }
        if self.offset != 0 {
            out.text(if self.offset < 0 { " - " } else { " + " });
            out.number(self.offset.unsigned_abs());
        }
        for (name, exponent) in [(", align ", self.align), (", basealign ", self.base_align)] {
            if let Some(exponent) = exponent {
                out.number_in(name, 1_u64 << exponent, "");
            }
        }
        if !self.metadata.is_empty() {
            out.text(&self.metadata);
        }
        if self.address_space != 0 {
            out.number_in(", addrspace ", self.address_space, "");
        }
        out.text(")");
    }

    pub(crate) fn preposition(&self) -> &'static str {
        match (self.is_load(), self.is_store()) {
            (true, true) => " on ",
            (true, false) => " from ",
            (false, _) => " into ",
        }
    }

    fn spell_kind(&self, out: &mut impl Sink) {
        for (kind, word) in Trait::WORDS {
            if self.has(kind) {
                out.text(word);
            }
        }
        if let Some(rare) = &self.rare {
            out.text(&rare.target_flags);
        }
        if self.is_load() {
            out.text("load ");
        }
        if self.is_store() {
            out.text("store ");
        }
        if let Some(scope) = self.rare.as_ref().and_then(|rare| rare.scope.as_ref()) {
            out.text_in("syncscope(\"", scope, "\") ");
        }
        for ordering in [self.ordering, self.failure_ordering].into_iter().flatten() {
            out.text(AtomicOrdering::WORDS[ordering as usize].1);
        }
    }

    fn spell_size(&self, out: &mut impl Sink) {
        if let Some(size) = self.rare.as_ref().and_then(|rare| rare.size.as_ref()) {
            return out.text(size);
        }
        match self.size {
            Size::Unknown => out.text("unknown-size"),
            Size::Bits(bits) if self.era == Era::Bytes => out.number(bits / 8),
            Size::Bits(bits) => out.number_in("(s", bits, ")"),
            Size::ScalableBits(bits) => out.number_in("(<vscale x 1 x s", bits, ">)"),
        }
    }

    fn spell_bracketed(&self, out: &mut impl Sink) {
        for (kind, word) in
            [(Trait::Volatile, "Volatile "), (Trait::Load, "LD"), (Trait::Store, "ST")]
        {
            if self.has(kind) {
                out.text(word);
            }
        }
        out.number_in("", self.size_bytes().unwrap_or(0), "[");
        out.text(self.pointer().unwrap_or("<unknown>"));
        if self.address_space != 0 {
            out.number_in("(addrspace=", self.address_space, ")");
        }
        if let Some(exponent) = self.base_align {
            out.number_in("(align=", 1_u64 << exponent, ")");
        }
        if self.offset != 0 {
            out.number_in("+", self.offset, "");
        }
        out.text("]");
        if let Some(exponent) = self.align {
            out.number_in("(align=", 1_u64 << exponent, ")");
        }
        out.text(&self.metadata);
    }
}

display_by_spelling!(MemOperand);
