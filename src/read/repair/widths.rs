//! What the widths of lines say about a wrap.

use crate::read::section::{Row, Section};

/// No terminal or mailer wraps at fewer columns.
const MIN_WIDTH: usize = 30;

/// The widths of terminals, mail and style guides.
const USUAL_WIDTHS: [usize; 13] = [40, 60, 72, 76, 78, 79, 80, 100, 120, 132, 140, 160, 200];

pub(super) fn is_usual(width: usize) -> bool {
    USUAL_WIDTHS.contains(&width)
}

pub(super) fn width_of(section: &Section, row: &Row) -> usize {
    row.indent + section.text(row).chars().take_while(|c| *c != '\n').count()
}

/// The width of the longest line, if lines seem to be wrapped.
pub(in crate::read) fn wrap_width(section: &Section) -> Option<usize> {
    let widest = section.rows.iter().map(|row| width_of(section, row)).max()?;
    (widest >= MIN_WIDTH && section.rows.iter().any(|row| !row.is_node())).then_some(widest)
}

/// Whether lines of these widths were cut at column `width`. That leaves each full, but for a space
/// that was trimmed. One full line is chance, unless its width is a usual one.
pub(super) fn were_cut_at(width: usize, broken: impl Iterator<Item = usize> + Clone) -> bool {
    broken.clone().all(|line| line + 1 >= width)
        && (is_usual(width) || broken.filter(|line| *line == width).count() > 1)
}
