//! Interned opcode names.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hashbrown::HashTable;

use super::index::OpcodeIndex;
use crate::ir::{CondCode, Conventions, GENERIC_NAMES, Opcode, quote};

impl OpcodeIndex {
    /// The index of a target-independent opcode, which is the same in every DAG.
    pub(crate) const fn generic(opcode: Opcode) -> Self {
        Self::new(opcode.0 as usize)
    }
}

/// Whose a declared opcode is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// One of a target's own nodes, or an intrinsic.
    Target,
    Machine,
}

/// Numbers the opcodes of one DAG: the target-independent ones first, then the declared ones.
#[derive(Clone, Default)]
pub(super) struct Names {
    declared: Vec<Declared>,
    /// A declared opcode is a hash already.
    by_opcode: HashTable<(Opcode, OpcodeIndex)>,
}

#[derive(Clone)]
struct Declared {
    opcode: Opcode,
    name: Box<str>,
    /// The name in quotes, if it would not read back without.
    quoted: Option<Box<str>>,
    stage: Stage,
}

impl Names {
    pub(super) fn declare(
        &mut self,
        name: &str,
        stage: Stage,
        conventions: Conventions,
    ) -> OpcodeIndex {
        // An opcode is a hash of its name. Each further attempt moves past a collision.
        let mut attempt = 0;
        loop {
            let opcode = Opcode::declared(name, attempt);
            let entry =
                self.by_opcode.entry(opcode.0, |(known, _)| *known == opcode, |(known, _)| known.0);
            let &(_, index) = entry
                .or_insert_with(|| {
                    let reads_as_llvms = conventions.has_llvm_names
                        && (Opcode::generic(name).is_some() || CondCode::from_name(name).is_some());
                    let is_plain = quote::is_plain_opcode(name) && !reads_as_llvms;
                    let quoted = (!is_plain).then(|| quote::quoted(name).into());
                    self.declared.push(Declared { opcode, name: name.into(), quoted, stage });
                    (opcode, OpcodeIndex::new(GENERIC_NAMES.len() + self.declared.len() - 1))
                })
                .get();
            if self.name(index) == name {
                return index;
            }
            attempt += 1;
        }
    }

    #[track_caller]
    #[inline(always)]
    pub(super) fn index(&self, opcode: Opcode) -> OpcodeIndex {
        if opcode.is_generic() {
            return OpcodeIndex::generic(opcode);
        }
        self.by_opcode
            .find(opcode.0, |(known, _)| *known == opcode)
            .map(|(_, index)| *index)
            .expect(
                "an opcode should be declared in the DAG that uses it, \
             with target_opcode() or machine_opcode()",
            )
    }

    fn declared(&self, index: OpcodeIndex) -> Option<&Declared> {
        Some(&self.declared[index.get().checked_sub(GENERIC_NAMES.len())?])
    }

    pub(super) fn opcode(&self, index: OpcodeIndex) -> Opcode {
        self.declared(index).map_or(Opcode(index.get() as u64), |declared| declared.opcode)
    }

    pub(super) fn name(&self, index: OpcodeIndex) -> &str {
        self.declared(index).map_or_else(|| GENERIC_NAMES[index.get()], |declared| &declared.name)
    }

    pub(super) fn quoted(&self, index: OpcodeIndex) -> Option<&str> {
        self.declared(index)?.quoted.as_deref()
    }

    /// `None` for a target-independent opcode.
    pub(super) fn stage(&self, index: OpcodeIndex) -> Option<Stage> {
        Some(self.declared(index)?.stage)
    }

    pub(super) fn set_stage(&mut self, index: OpcodeIndex, stage: Stage) {
        self.declared[index.get() - GENERIC_NAMES.len()].stage = stage;
    }
}
