//! Interned opcode names and result-type lists.

use hashbrown::HashMap;
use itertools::Itertools;

use super::{Index, pool_index};
use crate::ir::{GENERIC_NAMES, Opcode, ValueType};

/// Numbers the opcodes of one DAG: the target-independent ones first, then the declared ones.
#[derive(Clone, Default)]
pub(crate) struct Names {
    declared: Vec<Declared>,
    by_opcode: HashMap<Opcode, Index>,
}

#[derive(Clone)]
struct Declared {
    opcode: Opcode,
    name: Box<str>,
    is_machine: bool,
}

impl Names {
    pub(crate) fn declare(&mut self, name: &str, is_machine: bool) -> Index {
        let mut attempt = 0;
        loop {
            let opcode = Opcode::declared(name, attempt);
            let next = pool_index(GENERIC_NAMES.len() + self.declared.len());
            let index = *self.by_opcode.entry(opcode).or_insert_with(|| {
                self.declared.push(Declared { opcode, name: name.into(), is_machine });
                next
            });
            if self.name(index) == name {
                return index;
            }
            attempt += 1;
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn index(&self, opcode: Opcode) -> Index {
        if opcode.is_generic() {
            return opcode.0 as Index;
        }
        *self.by_opcode.get(&opcode).expect(
            "an opcode should be declared in the DAG that uses it, \
             with target_opcode() or machine_opcode()",
        )
    }

    #[inline]
    fn declared(&self, index: Index) -> Option<&Declared> {
        self.declared.get((index as usize).checked_sub(GENERIC_NAMES.len())?)
    }

    #[inline]
    pub(crate) fn opcode(&self, index: Index) -> Opcode {
        self.declared(index).map_or(Opcode(index.into()), |declared| declared.opcode)
    }

    #[inline]
    pub(crate) fn name(&self, index: Index) -> &str {
        match GENERIC_NAMES.get(index as usize) {
            Some(name) => name,
            None => &self.declared[index as usize - GENERIC_NAMES.len()].name,
        }
    }

    pub(super) fn set_machine(&mut self, index: Index, is_machine: bool) {
        self.declared[index as usize - GENERIC_NAMES.len()].is_machine = is_machine;
    }

    pub(crate) fn is_machine(&self, index: Index) -> bool {
        self.declared(index).is_some_and(|declared| declared.is_machine)
    }
}

/// Numbers the lists of result types. The common ones have fixed numbers and need no look-up.
#[derive(Clone, Default)]
pub(crate) struct TypeLists {
    others: Vec<(Box<[ValueType]>, Box<str>)>,
    by_types: HashMap<Box<[ValueType]>, Index>,
}

macro_rules! common_lists {
    ($($ty:ident $text:literal)*) => {
        /// Each type of `ValueType::common_position` alone, then each with a chain, then the rest.
        static COMMON: [(&[ValueType], &str); 18] = [
            $((&[ValueType::$ty], $text),)*
            $((&[ValueType::$ty, ValueType::CHAIN], concat!($text, ",ch")),)*
            (&[], ""),
            (&[ValueType::CHAIN, ValueType::GLUE], "ch,glue"),
        ];
    };
}
common_lists!(CHAIN "ch" I1 "i1" I8 "i8" I16 "i16" I32 "i32" I64 "i64" F32 "f32" F64 "f64");

impl TypeLists {
    const WITH_CHAIN: Index = 8;
    pub(crate) const EMPTY: Index = 16;
    const CHAIN_AND_GLUE: Index = 17;

    #[inline(always)]
    pub(crate) fn intern(&mut self, types: &[ValueType]) -> Index {
        let common = match types {
            [ty] => ty.common_position(),
            [ValueType::CHAIN, ValueType::GLUE] => Some(Self::CHAIN_AND_GLUE),
            [ty, ValueType::CHAIN] => ty.common_position().map(|at| at + Self::WITH_CHAIN),
            [] => Some(Self::EMPTY),
            _ => None,
        };
        common.unwrap_or_else(|| self.intern_other(types))
    }

    /// The common list that is spelled `text`, if it is among those that text has most.
    #[inline]
    pub(crate) fn common(text: &str) -> Option<Index> {
        let (first, offset) =
            text.strip_suffix(",ch").map_or((text, 0), |first| (first, Self::WITH_CHAIN));
        let ty = match first {
            "ch" => ValueType::CHAIN,
            "i1" => ValueType::I1,
            "i8" => ValueType::I8,
            "i16" => ValueType::I16,
            "i32" => ValueType::I32,
            "i64" => ValueType::I64,
            "ch,glue" if offset == 0 => return Some(Self::CHAIN_AND_GLUE),
            _ => return None,
        };
        Some(ty.common_position()? + offset)
    }

    fn intern_other(&mut self, types: &[ValueType]) -> Index {
        if let Some(index) = self.by_types.get(types) {
            return *index;
        }
        let index = pool_index(COMMON.len() + self.others.len());
        self.others.push((types.into(), types.iter().join(",").into()));
        self.by_types.insert(types.into(), index);
        index
    }

    #[inline]
    fn get(&self, index: Index) -> (&[ValueType], &str) {
        COMMON.get(index as usize).copied().unwrap_or_else(|| {
            let (types, text) = &self.others[index as usize - COMMON.len()];
            (types, text)
        })
    }

    #[inline]
    pub(crate) fn types(&self, index: Index) -> &[ValueType] {
        self.get(index).0
    }

    /// The types, joined by commas.
    #[inline]
    pub(crate) fn text(&self, index: Index) -> &str {
        self.get(index).1
    }

    #[inline]
    pub(crate) fn has_glue(&self, index: Index) -> bool {
        index >= Self::CHAIN_AND_GLUE && self.types(index).contains(&ValueType::GLUE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_lists_intern_to_their_own_position() {
        let mut lists = TypeLists::default();
        for (position, (types, text)) in COMMON.iter().enumerate() {
            assert_eq!(lists.intern(types) as usize, position);
            assert_eq!(types.iter().join(","), *text);
        }
    }
}
