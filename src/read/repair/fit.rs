//! How well a line parses, which is the evidence for a repair.

use crate::read::syntax::{
    Expected, Landmark, NodeLine, RawText, find_node, has_node_head, is_whole_own_line, landmark,
};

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
        None if is_whole_own_line(line) => Fit::Whole,
        Some(Landmark::Title(title)) => whole_if(title.is_exact),
        Some(Landmark::Header { .. }) => whole_if(line.ends_with(" nodes:")),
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
