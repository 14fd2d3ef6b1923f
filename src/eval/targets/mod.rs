//! Finding an operation's meaning by its name: the user's, a generic one, or a target's.
//!
//! Most of a target's meanings are lines of its `.meanings` file. Its Rust file has what reads better
//! there: flags, addresses, encoded immediates and shuffles. A name such as `x86::flags` is no node of
//! LLVM's, and serves those lines.

mod arm;
mod calls;
mod expand;
mod neon;
mod registers;
mod sse;
mod table;
mod x86;

pub(crate) use table::Table;

use std::sync::{Arc, LazyLock};

use super::block::{Lanes, Site};
use super::meaning;
use super::operation::{self, Hook};
use super::target::{Family, SettingError};
use crate::ir::{CondCode, Opcode};
use expand::from_table;

/// The names that a template can use for a node that leaves the block.
const LEAVING: [&str; 3] = ["return", "call", "tail_call"];
/// The other names that a template can use, and that are no opcodes.
const BUILT_IN: [&str; 5] = ["input", "zero_widen", "any_widen", "raw_sdiv", "raw_udiv"];

/// A table is read when its target is first met. A test parses every line.
macro_rules! built_in {
    ($($name:ident $file:literal,)*) => {
        $(static $name: LazyLock<Table> = LazyLock::new(|| {
            Table::new(include_str!($file)).unwrap_or_else(|error| unreachable!("{} should be right: {error}", $file))
        });)*
        #[cfg(test)]
        static ALL: &[(&str, &LazyLock<Table>)] = &[$(($file, &$name)),*];
    };
}

built_in! {
    GENERIC "generic.meanings",
    LIBRARY "library.meanings",
    X86 "x86.meanings",
    AARCH64 "aarch64.meanings",
    ARM "arm.meanings",
    RISCV "riscv.meanings",
}

/// The meanings that a user has given.
#[derive(Clone, Default)]
pub(crate) struct Meanings<'a> {
    /// A later one wins.
    tables: Vec<Arc<Table>>,
    pub(crate) hook: Option<Arc<Hook<'a>>>,
}

impl Meanings<'_> {
    pub(crate) fn add(&mut self, text: &str) -> Result<(), SettingError> {
        let table = Table::new(text)?;
        table.check(|name| {
            is_built_in(name)
                || name.contains("::")
                || self.tables.iter().any(|earlier| earlier.has(name))
        })?;
        self.tables.push(Arc::new(table));
        Ok(())
    }

    /// The first result of an operation, if it has a meaning.
    pub(crate) fn dispatch<'t>(&self, site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
        let (name, is_node) = (site.name, site.depth == 0);
        let opcode = if is_node {
            Some(site.node.opcode()).filter(|own| own.is_generic())
        } else {
            Opcode::generic(name)
        };
        // In a template, a generic name is always the generic opcode.
        if is_node || opcode.is_none() {
            for table in self.tables.iter().rev() {
                if let Some(result) = from_table(site, table, name) {
                    return result
                        .map_err(|cause| site.block.misfits.push((site.node, cause)))
                        .ok();
                }
            }
        }
        if is_node
            && opcode.is_none()
            && let Some(hook) = self.hook.as_deref()
            && let Some(first) = operation::ask(hook, site)
        {
            return Some(first);
        }
        if is_node && !site.node.dag.conventions().has_llvm_names {
            return registers::mirrored_leaf(site);
        }
        let found = match opcode {
            Some(Opcode::REGISTER) => of_family(site),
            Some(opcode) => meaning::generic(site, opcode)
                .or_else(|| built_in(site, &GENERIC))
                .or_else(|| calls::of_library(site)),
            None => of_family(site)
                .or_else(|| registers::lower(site))
                .or_else(|| built_in(site, &GENERIC))
                .or_else(|| calls::lower(site)),
        };
        // A line can say that an instruction is a target's node, whatever that does.
        found.or_else(|| (!is_node && name.contains("ISD::")).then(|| site.without_meaning()))
    }
}

fn is_built_in(name: &str) -> bool {
    Opcode::generic(name).is_some()
        || CondCode::from_name(name).is_some()
        || LEAVING.contains(&name)
        || BUILT_IN.contains(&name)
}

fn built_in<'t>(site: &mut Site<'_, 't>, table: &Table) -> Option<Lanes<'t>> {
    from_table(site, table, site.name)?.ok()
}

fn of_family<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    match site.context.family()? {
        Family::X86 => {
            built_in(site, &X86).or_else(|| x86::lower(site)).or_else(|| sse::lower(site))
        }
        Family::AArch64 => {
            built_in(site, &AARCH64).or_else(|| arm::lower(site)).or_else(|| neon::lower(site))
        }
        // Only its nodes before selection have meanings, and they are made of AArch64's.
        Family::Arm if site.depth == 0 => built_in(site, &ARM),
        Family::Arm => built_in(site, &ARM)
            .or_else(|| built_in(site, &AARCH64))
            .or_else(|| arm::lower(site))
            .or_else(|| neon::lower(site)),
        Family::RiscV => built_in(site, &RISCV),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_line_parses() {
        for (file, table) in ALL {
            let is_known =
                |name: &str| is_built_in(name) || name.contains("::") || GENERIC.has(name);
            assert_eq!(table.check(is_known), Ok(()), "in {file}");
        }
    }
}
