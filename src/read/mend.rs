//! Putting wrapped lines back together, by finding the join that reads best.

use itertools::Itertools;

use super::error::Diagnostic;
use super::grammar::{Body, NodeLine, Operand};
use super::landmark::{ids_in, is_padding, without_markup};
use super::section::{Row, Section};
use crate::ir::{Payload, ValueType};

/// No terminal or mailer wraps at fewer columns.
const MIN_WIDTH: usize = 30;
/// Bounds the work on one line: how many of its lengths, and of its breaks, are tried.
const MAX_TRIALS: usize = 12;

fn width_of(section: &Section, row: &Row) -> usize {
    row.indent + section.text(row).chars().take_while(|c| *c != '\n').count()
}

/// The width of the longest line, if lines seem to be wrapped.
pub(super) fn wrap_width(section: &Section) -> Option<usize> {
    let widest = section.rows.iter().map(|row| width_of(section, row)).max()?;
    (widest >= MIN_WIDTH && section.rows.iter().any(|row| !row.is_node)).then_some(widest)
}

/// A copy with one row for each node. Other lines between nodes are reported.
pub(super) fn mend(section: &Section, diagnostics: &mut Vec<Diagnostic>) -> Section {
    let joiner = Joiner::new(section);
    let mut mended = section.emptied();
    for (position, rows) in section.rows.chunk_by(|_, next| !next.is_node).with_position() {
        let mut used = 0;
        if rows[0].is_node {
            let text;
            (text, used) = joiner.best_join(rows);
            mended.push(&text, rows[0].number, rows[0].indent, true);
        }
        // What follows the last node is simply the rest of the input.
        if !position.is_last() {
            let message = || "this line inside a DAG is not a node, and was skipped".into();
            diagnostics.extend(rows[used..].iter().map(|row| section.warning(row, 0, message())));
        } else {
            mended.is_cut &= used == rows.len();
            let starts_with_operand =
                |row: &&Row| ids_in(section.text(row)).next().is_some_and(|(at, _)| at < 8);
            let message = || "this looks like more of the line above, but does not fit it".into();
            diagnostics.extend(
                rows.get(used)
                    .filter(starts_with_operand)
                    .map(|row| section.warning(row, 0, message())),
            );
        }
    }
    mended
}

struct Joiner<'a> {
    section: &'a Section,
    width: Option<usize>,
    /// Whether lines were cut at a column, and not between words.
    at_column: bool,
}

impl<'a> Joiner<'a> {
    /// Takes the kind of wrap under which more lines read well. Terminals have round widths.
    fn new(section: &'a Section) -> Self {
        let width = wrap_width(section);
        let wrapped =
            || section.rows.chunk_by(|_, next| !next.is_node).filter(|rows| rows.len() > 1);
        let is_round = width.is_some_and(|width| width % 20 == 0);
        // A cut at a column leaves each line full, but for a space that was trimmed.
        let broken = || {
            wrapped()
                .flat_map(|rows| &rows[..rows.len() - 1])
                .map(|row| Some(width_of(section, row)))
        };
        let looks_cut = broken().all(|it| it.map(|it| it + 1) >= width)
            && (is_round || broken().filter(|it| *it == width).count() > 1);
        let cost = |joiner: &Self| {
            let first_guess = |rows| joiner.joins(rows).next().and_then(|text| strangeness(&text));
            let total: u32 = wrapped().map(|rows| first_guess(rows).unwrap_or(10)).sum();
            (total, joiner.at_column != looks_cut)
        };
        // Prose after a line that is whole is no sign of a wrap, though that line be the longest.
        let is_prose = |rows: &[Row]| {
            section.text(&rows[1]).starts_with(char::is_uppercase)
                && strangeness(section.text(&rows[0])) == Some(0)
        };
        let width = width.filter(|_| is_round || !wrapped().all(is_prose));
        let [words, columns] = [false, true].map(|at_column| Self { section, width, at_column });
        std::cmp::min_by_key(words, columns, cost)
    }
    /// The node that starts `rows`, and how many of them it takes.
    fn best_join(&self, rows: &[Row]) -> (String, usize) {
        let mut best = (u32::MAX, tidy(self.section.text(&rows[0])), 1);
        let longest = (rows.len() > MAX_TRIALS).then_some(rows.len());
        for count in longest.into_iter().chain((1..=rows.len().min(MAX_TRIALS)).rev()) {
            let left_out = rows.get(count).map(|row| self.section.text(row));
            let loss = left_out.map_or(0, |text| if ids_in(text).next().is_some() { 3 } else { 1 });
            for text in self.joins(&rows[..count]) {
                for text in
                    [tidy(&text), squeeze(&text), tidy(without_markup(&text))].into_iter().unique()
                {
                    match strangeness(&text).map(|cost| cost + loss) {
                        Some(0) => return (text, count),
                        Some(cost) if cost < best.0 => best = (cost, text, count),
                        _ => {}
                    }
                }
            }
        }
        (best.1, best.2)
    }

    /// The ways to join `rows`, likeliest first.
    fn joins(&self, rows: &[Row]) -> impl Iterator<Item = String> {
        let pieces: Vec<&str> = rows.iter().map(|row| self.section.text(row)).collect();
        let may_split_word = |at: &usize| {
            let (left, right) = (pieces[at - 1], pieces[*at]);
            let is_full = Some(width_of(self.section, &rows[at - 1])) == self.width;
            let has_space = left.ends_with(' ') || self.at_column && right.starts_with(' ');
            !has_space && (is_full || left.ends_with('-'))
        };
        let doubtful: Vec<usize> = (1..rows.len()).filter(may_split_word).collect();
        let likely: Vec<usize> = doubtful
            .iter()
            .copied()
            .filter(|at| self.at_column || pieces[at - 1].ends_with('-'))
            .collect();
        let flip = |at: &usize| match likely.contains(at) {
            true => likely.iter().copied().filter(|other| other != at).collect(),
            false => [&likely[..], &[*at]].concat(),
        };
        let mut choices = vec![likely.clone(), Vec::new(), doubtful.clone()];
        choices.extend(doubtful.iter().take(MAX_TRIALS).map(flip));
        choices.into_iter().unique().map(move |glued| {
            let mut text = String::new();
            for (at, piece) in pieces.iter().enumerate() {
                text.extend([
                    if at == 0 || glued.contains(&at) { "" } else { " " },
                    piece.trim_matches(is_space),
                ]);
            }
            text
        })
    }
}

/// Parses as much of a line that was cut short as is certainly whole. Returns whether any is.
pub(super) fn parse_start<'t>(line: &mut NodeLine<'t>, text: &'t str) -> bool {
    let end =
        ["...", "\u{2026}"].iter().filter_map(|dots| text.find(dots)).min().unwrap_or(text.len());
    let ends = text[..end].rmatch_indices([',', ' ', '<']).map(|(at, _)| at);
    ends.take(4 * MAX_TRIALS).any(|end| line.parse(&text[..end]).is_ok())
}

/// How unlike LLVM's usual output a line is, if it can be read at all.
pub(super) fn strangeness(text: &str) -> Option<u32> {
    let mut line = NodeLine::default();
    line.parse(text).ok()?;
    let is_odd_leaf = |operand: &&Operand<'_>| match operand {
        Operand::Leaf(Body { payload: Some(Payload::Block { name: Some(name), .. }), .. }) => {
            name.contains(' ')
        }
        Operand::Leaf(leaf) => leaf.types.split(',').any(|ty| ValueType::built_in(ty).is_none()),
        _ => false,
    };
    let odd_leaves = line.operands.iter().filter(is_odd_leaf).count() as u32;
    let is_misspaced = ["><", "ptr@", "*@", "@ ", "p tr"].iter().any(|it| text.contains(it))
        || [",", ": ", " :", " /", "/ ", " .", ". "].iter().any(|it| line.location.contains(it));
    Some(2 * (line.oddities + odd_leaves) + u32::from(is_misspaced))
}

/// A row can end in a newline of its own.
fn is_space(c: char) -> bool {
    c != '\n' && is_padding(c)
}

fn tidy(text: &str) -> String {
    text.trim_matches(is_space).into()
}

/// The line with single spaces and without stray bytes, but for the text of a symbol.
fn squeeze(text: &str) -> String {
    let quoted = text.find('\'').zip(text.rfind('\'')).map_or(0..0, |(first, last)| first..last);
    let chars = text.char_indices().filter(|(_, c)| *c != char::REPLACEMENT_CHARACTER);
    let spaced = chars
        .map(|(at, c)| (quoted.contains(&at), c))
        .map(|(kept, c)| (kept, if !kept && c == '\t' { ' ' } else { c }));
    tidy(&spaced.dedup_by(|a, b| *a == (false, ' ') && a == b).map(|(_, c)| c).collect::<String>())
}
