//! What one line says. This stage knows nothing of damage, or of other lines.

mod cursor;
mod event;
mod landmark;
mod location;
mod memory;
mod node;
mod outline;
mod payload;
mod raw_text;

pub use event::{Failure, FailureKind};

pub(crate) use event::{Event, Role};
pub(crate) use landmark::{ids_in, node_in};
pub(crate) use outline::Outline;

pub(super) use cursor::{Expected, is_word};
pub(super) use event::rule_in;
pub(super) use landmark::{
    HEADER, Landmark, Roots, TitleLine, find_node, has_node_head, landmark, locate, starts_node,
};
pub(super) use node::{Body, Clues, NodeLine, Operand};
pub(super) use raw_text::RawText;

/// How much of a line is a part of a DAG's text, after whatever prefix it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Prose,
    /// It starts as one, and stops making sense after this many bytes.
    Partial(usize),
    /// It is as LLVM could have written it.
    Whole,
}

pub(super) fn fit(line: &str) -> Fit {
    let line = line.trim_end_matches([' ', '\t']);
    let whole_if = |is_exact| if is_exact { Fit::Whole } else { Fit::Partial(0) };
    match landmark(line) {
        Some(Landmark::Title(title)) => whole_if(title.is_exact),
        Some(Landmark::Header(..)) => whole_if(line.ends_with(" nodes:")),
        Some(Landmark::Crash(at)) => node_fit(&line[at..]),
        Some(Landmark::Function(..) | Landmark::NextFunction(_) | Landmark::Roots(_)) => {
            whole_if(!line.ends_with('\r'))
        }
        None => find_node(line).map_or(Fit::Prose, |(at, _)| node_fit(&line[at..])),
    }
}

fn node_fit(text: &str) -> Fit {
    let is_open_assembly = || RawText::open_in(text) == Some(RawText::Assembly);
    match NodeLine::default().parse(text) {
        Err(_) if text.ends_with(": <multiple use>") && has_node_head(text) => Fit::Whole,
        // Whatever follows an opening quote may be LLVM's, so it counts for nothing.
        Err(Expected { at, .. }) if is_open_assembly() && text[..at].contains('\'') => Fit::Whole,
        Err(expected) => Fit::Partial(expected.raw_from.unwrap_or(expected.at)),
        Ok(()) => Fit::Whole,
    }
}
