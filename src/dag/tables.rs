//! Interned opcode names and result-type lists.

use hashbrown::{HashMap, HashTable};

use super::index::{OpcodeIndex, TypesIndex};
use crate::ir::{CondCode, GENERIC_NAMES, Opcode, ValueType, quote};

impl OpcodeIndex {
    /// The index of a target-independent opcode, which is the same in every DAG.
    #[inline]
    pub(crate) const fn generic(opcode: Opcode) -> Self {
        Self(opcode.0 as u32)
    }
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
    is_machine: bool,
}

impl Names {
    /// In a mirrored graph, no name can be taken for one of LLVM's.
    pub(super) fn declare(&mut self, name: &str, is_machine: bool, is_mirror: bool) -> OpcodeIndex {
        /// Spares the first few names a growth each.
        const USUAL_NAMES: usize = 7;
        if self.declared.is_empty() {
            self.declared.reserve(USUAL_NAMES);
            self.by_opcode.reserve(USUAL_NAMES, |it| it.0.0);
        }
        let mut attempt = 0;
        loop {
            let opcode = Opcode::declared(name, attempt);
            let next = OpcodeIndex::new(GENERIC_NAMES.len() + self.declared.len());
            let entry = self.by_opcode.entry(opcode.0, |it| it.0 == opcode, |it| it.0.0);
            let entry = entry.or_insert_with(|| {
                let is_llvms =
                    || Opcode::generic(name).is_some() || CondCode::from_name(name).is_some();
                let is_plain = quote::is_plain_opcode(name) && (is_mirror || !is_llvms());
                let quoted = (!is_plain).then(|| quote::quoted(name).into());
                self.declared.push(Declared { opcode, name: name.into(), quoted, is_machine });
                (opcode, next)
            });
            let index = entry.get().1;
            if self.name(index) == name {
                return index;
            }
            attempt += 1;
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn index(&self, opcode: Opcode) -> OpcodeIndex {
        if opcode.is_generic() {
            return OpcodeIndex::generic(opcode);
        }
        self.by_opcode.find(opcode.0, |it| it.0 == opcode).map(|it| it.1).expect(
            "an opcode should be declared in the DAG that uses it, \
             with target_opcode() or machine_opcode()",
        )
    }

    #[inline]
    fn declared(&self, index: OpcodeIndex) -> Option<&Declared> {
        self.declared.get(index.get().checked_sub(GENERIC_NAMES.len())?)
    }

    #[inline]
    pub(super) fn opcode(&self, index: OpcodeIndex) -> Opcode {
        self.declared(index).map_or(Opcode(index.0.into()), |declared| declared.opcode)
    }

    #[inline]
    pub(super) fn name(&self, index: OpcodeIndex) -> &str {
        match GENERIC_NAMES.get(index.get()) {
            Some(name) => name,
            None => &self.declared[index.get() - GENERIC_NAMES.len()].name,
        }
    }

    #[inline]
    pub(super) fn quoted(&self, index: OpcodeIndex) -> Option<&str> {
        self.declared(index)?.quoted.as_deref()
    }

    pub(super) fn set_machine(&mut self, index: OpcodeIndex, is_machine: bool) {
        self.declared[index.get() - GENERIC_NAMES.len()].is_machine = is_machine;
    }

    pub(super) fn is_machine(&self, index: OpcodeIndex) -> bool {
        self.declared(index).is_some_and(|declared| declared.is_machine)
    }
}

/// Numbers the lists of result types. The common ones have fixed numbers and need no look-up.
#[derive(Clone, Default)]
pub(super) struct TypeLists {
    others: Vec<(Box<[ValueType]>, Box<str>)>,
    by_types: HashMap<Box<[ValueType]>, TypesIndex>,
    by_text: HashMap<Box<str>, TypesIndex>,
}

macro_rules! common_lists {
    ($($ty:ident $text:literal)*) => {
        /// Each type of `ValueType::common_position` alone, then each with a chain, then the rest.
        static COMMON: [(&[ValueType], &str); 18] = [
            $((&[ValueType::$ty], $text),)*
            $((&[ValueType::$ty, ValueType::CHAIN], concat!($text, ",ch")),)*
            (&[], "()"),
            (&[ValueType::CHAIN, ValueType::GLUE], "ch,glue"),
        ];
    };
}
common_lists!(CHAIN "ch" I1 "i1" I8 "i8" I16 "i16" I32 "i32" I64 "i64" F32 "f32" F64 "f64");

impl TypeLists {
    const WITH_CHAIN: u32 = 8;
    pub(super) const EMPTY: TypesIndex = TypesIndex(16);
    const CHAIN_AND_GLUE: TypesIndex = TypesIndex(17);

    #[inline(always)]
    pub(super) fn intern(&mut self, types: &[ValueType]) -> TypesIndex {
        let common = match types {
            [ty] => ty.common_position().map(TypesIndex),
            [ValueType::CHAIN, ValueType::GLUE] => Some(Self::CHAIN_AND_GLUE),
            [ty, ValueType::CHAIN] => {
                ty.common_position().map(|at| TypesIndex(at + Self::WITH_CHAIN))
            }
            [] => Some(Self::EMPTY),
            _ => None,
        };
        common.unwrap_or_else(|| self.intern_other(types))
    }

    /// The list that has only the first type of a common one, if `result` is that first.
    #[inline]
    pub(super) fn alone(index: TypesIndex, result: u32) -> Option<TypesIndex> {
        (index < Self::EMPTY && result == 0).then_some(TypesIndex(index.0 % Self::WITH_CHAIN))
    }

    #[inline(never)]
    fn intern_other(&mut self, types: &[ValueType]) -> TypesIndex {
        if let Some(index) = self.by_types.get(types) {
            return *index;
        }
        let mut text = String::new();
        for ty in types {
            text.push_str(if text.is_empty() { "" } else { "," });
            ty.spell(&mut text);
        }
        let index = self.push(types.into(), &text);
        self.by_types.insert(types.into(), index);
        index
    }

    fn push(&mut self, types: Box<[ValueType]>, text: &str) -> TypesIndex {
        self.others.push((types, text.into()));
        TypesIndex::new(COMMON.len() + self.others.len() - 1)
    }

    /// The list that is spelled `text`, which is names joined by commas.
    #[inline]
    pub(super) fn intern_text(&mut self, text: &str) -> TypesIndex {
        let (first, offset) =
            text.strip_suffix(",ch").map_or((text, 0), |it| (it, Self::WITH_CHAIN));
        let ty = match first.as_bytes() {
            b"ch" => ValueType::CHAIN,
            b"i1" => ValueType::I1,
            b"i8" => ValueType::I8,
            b"i16" => ValueType::I16,
            b"i32" => ValueType::I32,
            b"i64" => ValueType::I64,
            b"ch,glue" if offset == 0 => return Self::CHAIN_AND_GLUE,
            _ => return self.intern_other_text(text),
        };
        ty.common_position().map_or(Self::EMPTY, |position| TypesIndex(position + offset))
    }

    fn intern_other_text(&mut self, text: &str) -> TypesIndex {
        if let Some(index) = self.by_text.get(text) {
            return *index;
        }
        let types: Vec<ValueType> = quote::type_names(text)
            .map(|name| name.parse().unwrap_or(ValueType::UNTYPED))
            .collect();
        // A quoted name is no `ValueType`, so only the list's text keeps it.
        let index =
            if text.contains('"') { self.push(types.into(), text) } else { self.intern(&types) };
        self.by_text.insert(text.into(), index);
        index
    }

    #[inline]
    fn get(&self, index: TypesIndex) -> (&[ValueType], &str) {
        COMMON.get(index.get()).copied().unwrap_or_else(|| {
            let (types, text) = &self.others[index.get() - COMMON.len()];
            (types, text)
        })
    }

    #[inline]
    pub(super) fn types(&self, index: TypesIndex) -> &[ValueType] {
        self.get(index).0
    }

    /// The types, joined by commas.
    #[inline]
    pub(super) fn text(&self, index: TypesIndex) -> &str {
        self.get(index).1
    }

    #[inline]
    pub(super) fn has_glue(&self, index: TypesIndex) -> bool {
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
            assert_eq!(lists.intern(types).get(), position);
            assert_eq!(lists.intern_text(text).get(), position);
            assert!(types.iter().map(ValueType::to_string).eq(quote::type_names(text)));
        }
    }
}
