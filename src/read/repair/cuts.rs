//! Lines that stop early, at dots or at the end of the input.

use hashbrown::HashSet;

use crate::read::error::Diagnostic;
use crate::read::section::{RowKind, Section};
use crate::read::syntax::{Expected, NodeLine};

const DOTS: [&str; 2] = ["...", "\u{2026}"];

/// Parses as much of a line that was cut short as is certainly whole, and returns that length.
pub(in crate::read) fn parse_start<'t>(line: &mut NodeLine<'t>, text: &'t str) -> Option<usize> {
    /// One operand, even with a memory access, has fewer words.
    const MAX_WORDS: usize = 48;
    let dots = DOTS.iter().filter_map(|dots| text.find(dots)).min();
    let ends = text[..dots.unwrap_or(text.len())].rmatch_indices([',', ' ', '<']);
    ends.take(MAX_WORDS).map(|(end, _)| end).find(|end| line.parse(&text[..*end]).is_ok())
}

/// `t2: i8 = add t1, Const...`: only the whole start of such a line is read.
pub(super) fn keep_whole_starts(
    section: &Section,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Section> {
    let mut line = NodeLine::default();
    line.conventions = section.conventions();
    let mut mended = None;
    // A tree repeats the line of a shared node, which needs only one warning.
    let mut reported = HashSet::new();
    for (position, row) in section.rows.iter().enumerate() {
        let text = section.readable_text(row);
        let Err(Expected { at, what, .. }) = line.parse(text) else { continue };
        let is_elided = DOTS.iter().any(|dots| text[at..].contains(dots) || text.ends_with(dots));
        let is_last = position + 1 == section.rows.len();
        let ends_input = is_last && (at == text.len() || section.is_cut);
        if !(is_elided || ends_input) || text.ends_with(": <multiple use>") {
            continue;
        }
        if reported.insert(text) {
            let message =
                format!("this line is cut short, so its node is incomplete: expected {what}");
            diagnostics.push(section.warning(row, at, message));
        }
        // The limit on a DAG's bytes keeps the length within 32 bits.
        let len = parse_start(&mut line, text).unwrap_or(0) as u32;
        mended.get_or_insert_with(|| section.clone()).rows[position].kind =
            RowKind::PartOfNode { len };
    }
    mended
}
