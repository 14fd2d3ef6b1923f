//! Interned lists of result types.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hashbrown::HashMap;
use itertools::Itertools;

use super::index::TypesIndex;
use crate::ir::{ValueType, quote};

/// The lists that most nodes have are the first of every DAG, and are found without hashing.
macro_rules! common_lists {
    ($($name:ident $text:literal [$($ty:ident),*];)*) => {
        #[derive(Clone, Copy)]
        enum Common { $($name,)* }

        const COMMON: &[(&[ValueType], &str)] = &[$((&[$(ValueType::$ty),*], $text),)*];

        impl Common {
            #[inline(always)]
            fn with_types(types: &[ValueType]) -> Option<Self> {
                match types { $([$(ValueType::$ty),*] => Some(Self::$name),)* _ => None }
            }

            fn with_text(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$name),)* _ => None }
            }

            const fn index(self) -> TypesIndex {
                TypesIndex::new(self as usize)
            }
        }
    };
}

// None has glue, so that `has_glue` need not look at them.
common_lists! {
    Empty "()" [];
    Chain "ch" [CHAIN];
    I1 "i1" [I1];
    I8 "i8" [I8];
    I16 "i16" [I16];
    I32 "i32" [I32];
    I64 "i64" [I64];
    I32Chain "i32,ch" [I32, CHAIN];
    I64Chain "i64,ch" [I64, CHAIN];
}

impl TypesIndex {
    pub(super) const EMPTY: Self = Common::Empty.index();
}

#[derive(Clone)]
struct List {
    types: Box<[ValueType]>,
    /// The types' names, joined by commas.
    text: Box<str>,
}

#[derive(Clone, Default)]
pub(super) struct TypeLists {
    others: Vec<List>,
    by_types: HashMap<Box<[ValueType]>, TypesIndex>,
    by_text: HashMap<Box<str>, TypesIndex>,
}

impl TypeLists {
    #[inline(always)]
    pub(super) fn intern(&mut self, types: &[ValueType]) -> TypesIndex {
        Common::with_types(types).map_or_else(|| self.intern_other(types), Common::index)
    }

    fn intern_other(&mut self, types: &[ValueType]) -> TypesIndex {
        if let Some(index) = self.by_types.get(types) {
            return *index;
        }
        let index = self.push(types, &types.iter().join(","));
        self.by_types.insert(types.into(), index);
        index
    }

    /// The list that is spelled `text`, which is names joined by commas.
    pub(super) fn intern_text(&mut self, text: &str) -> TypesIndex {
        Common::with_text(text).map_or_else(|| self.intern_other_text(text), Common::index)
    }

    fn intern_other_text(&mut self, text: &str) -> TypesIndex {
        if let Some(index) = self.by_text.get(text) {
            return *index;
        }
        let types: Vec<ValueType> = quote::type_names(text)
            .map(|name| name.parse().unwrap_or(ValueType::UNTYPED))
            .collect();
        // A quoted name is no `ValueType`, so only the list's text keeps it.
        let index = if text.contains('"') { self.push(&types, text) } else { self.intern(&types) };
        self.by_text.insert(text.into(), index);
        index
    }

    fn push(&mut self, types: &[ValueType], text: &str) -> TypesIndex {
        self.others.push(List { types: types.into(), text: text.into() });
        TypesIndex::new(COMMON.len() + self.others.len() - 1)
    }

    fn get(&self, index: TypesIndex) -> (&[ValueType], &str) {
        COMMON.get(index.get()).copied().unwrap_or_else(|| {
            let list = &self.others[index.get() - COMMON.len()];
            (&list.types, &list.text)
        })
    }

    pub(super) fn types(&self, index: TypesIndex) -> &[ValueType] {
        let (types, _) = self.get(index);
        types
    }

    /// The types, joined by commas.
    pub(super) fn text(&self, index: TypesIndex) -> &str {
        let (_, text) = self.get(index);
        text
    }

    pub(super) fn has_glue(&self, index: TypesIndex) -> bool {
        index.get() >= COMMON.len() && self.types(index).contains(&ValueType::GLUE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_lists_have_no_glue_and_are_spelled_as_their_types_are() {
        for (types, text) in COMMON {
            assert!(!types.contains(&ValueType::GLUE));
            assert!(types.iter().map(ValueType::to_string).eq(quote::type_names(text)));
        }
    }
}
