//! What functions, blocks and DAGs are called in messages.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};
use selection_dag::{Dag, Dump, DumpKind};

/// A short mangled name can stand for an exponentially long one.
const MAX_NAME_BYTES: usize = 8192;

/// A Rust or C++ name as its author wrote it. Any other name is left as it is.
pub(crate) fn demangle(name: &str) -> String {
    spellings(name).swap_remove(0)
}

/// The usual demangled form first, then the others that a user may type.
pub(crate) fn spellings(name: &str) -> Vec<String> {
    let mut found = Vec::new();
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        found.extend([format!("{rust:#}"), rust.to_string()]);
    } else if name.trim_start_matches('_').starts_with('Z')
        && let Ok(symbol) = Symbol::new(name)
    {
        for options in [DemangleOptions::new(), DemangleOptions::new().no_params().no_return_type()]
        {
            let mut text = Bounded(String::new());
            found.extend(symbol.structured_demangle(&mut text, &options).ok().map(|()| text.0));
        }
    }
    found.push(name.into());
    found
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// `%bb.0 entry`
pub(crate) fn block(dump: &Dump) -> Option<String> {
    let title = dump.title()?;
    match (title.block_number(), title.block_name()) {
        (Some(number), Some(name)) => Some(format!("%bb.{number} {name}")),
        (Some(number), None) => Some(format!("%bb.{number}")),
        (None, name) => name.map(String::from),
    }
}

pub(crate) fn kind(dump: &Dump) -> &'static str {
    match dump.kind() {
        DumpKind::CannotSelect => "cannot-select",
        DumpKind::Node => "node",
        _ => "dump",
    }
}

/// Whether `dag`, which is the dump's own or a slice of it, has a node that failed for its root.
pub(crate) fn is_crash(dump: &Dump, dag: &Dag) -> bool {
    dump.kind() == DumpKind::CannotSelect
        && dag.root() == dump.dag().root()
        && dag.get(dag.root()).is_ok_and(|node| node.is_shown())
}

/// The phase, or else the kind.
pub(crate) fn stage(dump: &Dump) -> String {
    dump.phase().map_or_else(|| kind(dump).into(), ToString::to_string)
}

/// `main %bb.0 entry`
pub(crate) fn place(dump: &Dump) -> String {
    let parts: Vec<String> = dump.function().map(demangle).into_iter().chain(block(dump)).collect();
    if parts.is_empty() { "(no function)".into() } else { parts.join(" ") }
}

/// `main %bb.0 entry, initial`
pub(crate) fn describe(dump: &Dump) -> String {
    format!("{}, {}", place(dump), stage(dump))
}
