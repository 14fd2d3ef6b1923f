//! Putting wrapped lines back together, by finding the join that reads best.

use itertools::Itertools;

use super::characters::is_padding;
use super::penalty::{DROPS_IDS, DROPS_PROSE, UNREADABLE, join_penalty};
use super::widths::{is_usual, were_cut_at, width_of, wrap_width};
use super::without_additions;
use crate::ir::Payload;
use crate::read::error::Diagnostic;
use crate::read::section::{Row, RowKind, Section};
use crate::read::syntax::{Body, NodeLine, Operand, ids_in, is_whole_node};

/// Bounds the work on one line: how many of its lengths, and of its breaks, are tried.
const MAX_TRIALS: usize = 12;

/// A copy with one row for each node. Other lines between nodes are reported.
pub(super) fn join_rows(section: &Section, diagnostics: &mut Vec<Diagnostic>) -> Option<Section> {
    let joiner = Joiner::new(section);
    let mut mended = section.emptied();
    for (position, rows) in section.chunks().with_position() {
        let mut used = 0;
        if rows[0].is_node() {
            let text;
            (text, used) = joiner.with_raw_newlines(rows).unwrap_or_else(|| joiner.best_join(rows));
            mended.push(&text, rows[0].number, rows[0].indent, RowKind::Node);
        }
        // What follows the last node is simply the rest of the input.
        if !position.is_last() {
            let message = || "this line inside a DAG is not a node, and was skipped".into();
            diagnostics.extend(rows[used..].iter().map(|row| section.warning(row, 0, message())));
        } else {
            mended.is_cut &= used == rows.len();
            let starts_with_operand = |row: &&Row| {
                let first_word = section.text(row).split_whitespace().next();
                first_word.is_some_and(|word| ids_in(word).next().is_some())
            };
            let message = || "this looks like more of the line above, but does not fit it".into();
            let rest = rows.get(used).filter(starts_with_operand);
            diagnostics.extend(rest.map(|row| section.warning(row, 0, message())));
        }
    }
    Some(mended)
}

struct Joiner<'a> {
    section: &'a Section,
    width: Option<usize>,
    /// Whether lines were cut at a column, and not between words.
    at_column: bool,
    /// Whether each break is where a cut at a column, or a wrap between words, would put it.
    looks_cut: bool,
    looks_filled: bool,
}

impl<'a> Joiner<'a> {
    /// Takes the kind of wrap under which more lines read well.
    fn new(section: &'a Section) -> Self {
        let width = wrap_width(section);
        // Prose after a line that is whole is no sign of a wrap, though that line be the longest.
        let is_prose = |rows: &[Row]| {
            section.text(&rows[1]).starts_with(char::is_uppercase)
                && join_penalty(section.text(&rows[0])) == Some(0)
        };
        let wrapped: Vec<&[Row]> = section.chunks().filter(|rows| rows.len() > 1).collect();
        let breaks = || wrapped.iter().flat_map(|rows| rows.windows(2));
        let widest = width.map(|width| width.max(section.title_width));
        let looks_cut = width.is_some_and(|width| {
            were_cut_at(width, breaks().map(|pair| width_of(section, &pair[0])))
        });
        let is_full = |pair: &[Row]| {
            let word = section.text(&pair[1]).split_whitespace().next().unwrap_or("");
            widest.is_some_and(|widest| width_of(section, &pair[0]) + word.len() >= widest)
        };
        let is_needed = |rows: &&&[Row]| !is_whole_node(section.text(&rows[0]).trim_end());
        let looks_filled = wrapped.iter().filter(is_needed).all(|rows| is_full(&rows[..2]));

        let cost = |joiner: &Self| {
            let first_guess = |rows| joiner.joins(rows).next().and_then(|text| join_penalty(&text));
            let total: u32 =
                wrapped.iter().map(|rows| first_guess(rows).unwrap_or(UNREADABLE)).sum();
            (total, joiner.at_column != looks_cut)
        };
        let width =
            width.filter(|width| is_usual(*width) || !wrapped.iter().all(|rows| is_prose(rows)));
        let [words, columns] = [false, true].map(|at_column| Self {
            section,
            width,
            at_column,
            looks_cut,
            looks_filled,
        });
        std::cmp::min_by_key(words, columns, cost)
    }

    /// The node that starts `rows` and how many of them it takes, if their newlines are in a name
    /// and no wrap accounts for them. LLVM does not escape the names of blocks, symbols and files.
    fn with_raw_newlines(&self, rows: &[Row]) -> Option<(String, usize)> {
        if self.looks_cut && self.width >= Some(self.section.title_width)
            || self.section.is_reformatted
            || rows.len() == 1
        {
            return None;
        }
        let counts = [rows.len()].into_iter().chain((2..rows.len().min(MAX_TRIALS)).rev());
        // After a line that is whole, only the rest of a symbol is more likely than prose.
        let first = self.section.text(&rows[0]);
        let counts = counts.filter(|_| !is_whole_node(first) || first.contains("Symbol"));
        counts.map(|count| (self.verbatim(&rows[..count]), count)).find(|(text, _)| {
            let (mut line, mut spaced) = (NodeLine::default(), NodeLine::default());
            let unwrapped = text.split('\n').map(str::trim).join(" ");
            // Operands after a wrap would pass for the start of a file's name.
            line.parse(text).is_ok()
                && self.newlines_in_names(&line) == text.matches('\n').count()
                && !(spaced.parse(&unwrapped).is_ok()
                    && spaced.operands.len() > line.operands.len())
        })
    }

    /// The rows as they stood, with the empty lines between them.
    fn verbatim(&self, rows: &[Row]) -> String {
        let mut text = self.section.text(&rows[0]).to_owned();
        for pair in rows.windows(2) {
            let own = self.section.text(&pair[0]).matches('\n').count() as u64;
            let newlines = pair[1].number.saturating_sub(pair[0].number + own).max(1);
            text.extend(std::iter::repeat_n('\n', newlines.min(MAX_TRIALS as u64) as usize));
            text.push_str(self.section.text(&pair[1]));
        }
        text
    }

    fn newlines_in_names(&self, line: &NodeLine<'_>) -> usize {
        let in_payload = |body: &Body<'_>| match &body.payload {
            Some(Payload::External(symbol)) => symbol.name().matches('\n').count(),
            // A wrap leaves only indentation between its newline and the address.
            Some(Payload::Block { name: Some(name), .. }) => {
                let is_wrap = self.looks_filled || !name.ends_with('\n');
                let name = if is_wrap { name.trim_end() } else { name };
                name.matches('\n').count()
            }
            _ => 0,
        };
        let leaves = line.operands.iter().map(|operand| match operand {
            Operand::Leaf(body, _) | Operand::Definition(_, body) => in_payload(body),
            _ => 0,
        });
        // Paths often have spaces, and operands always, so there a wrap is the likelier cause.
        let is_wrap = |piece: &str| piece.is_empty() || piece.ends_with([',', '[']);
        let is_raw = !self.looks_filled
            && !line.location.contains("\n@[")
            && !line.location.contains("\n  ")
            && !line.location.split('\n').any(|piece| is_wrap(piece.trim_end()));
        let in_location = if is_raw { line.location.matches('\n').count() } else { 0 };
        in_payload(&line.body) + leaves.sum::<usize>() + in_location
    }

    /// The node that starts `rows`, and how many of them it takes.
    fn best_join(&self, rows: &[Row]) -> (String, usize) {
        let mut best = None;
        let longest = (rows.len() > MAX_TRIALS).then_some(rows.len());
        for count in longest.into_iter().chain((1..=rows.len().min(MAX_TRIALS)).rev()) {
            let left_out = rows.get(count).map(|row| ids_in(self.section.text(row)).next());
            let loss = left_out.map_or(0, |id| id.map_or(DROPS_PROSE, |_| DROPS_IDS));
            for joined in self.joins(&rows[..count]) {
                // What parses as it is has nothing added. A comment must not swallow further rows.
                let mut texts = without_additions(&joined);
                let found = texts.find_map(|text| Some((join_penalty(&text)? + loss, text)));
                let last = self.section.text(&rows[count - 1]).trim();
                let is_kept = |text: &str| count == 1 || joined.len() - text.len() < last.len();
                match found.filter(|(_, text)| is_kept(text)) {
                    Some((0, text)) => return (text, count),
                    Some((cost, text)) if best.as_ref().is_none_or(|(least, _)| cost < *least) => {
                        best = Some((cost, (text, count)));
                    }
                    _ => {}
                }
            }
        }
        let first_row = || (self.section.text(&rows[0]).trim_matches(is_space).into(), 1);
        best.map_or_else(first_row, |(_, join)| join)
    }

    /// The ways to join `rows`, likeliest first.
    fn joins(&self, rows: &[Row]) -> impl Iterator<Item = String> {
        let pieces: Vec<&str> = rows.iter().map(|row| self.section.text(row)).collect();
        // People break a line by hand before a payload or a comma, and wrappers after a hyphen.
        let is_seam = |at: usize| {
            pieces[at - 1].ends_with('-') || pieces[at].trim_start().starts_with(['<', ','])
        };
        let may_split_word = |at: &usize| {
            let (left, right) = (pieces[at - 1], pieces[*at]);
            let is_full = Some(width_of(self.section, &rows[at - 1])) == self.width;
            let has_space = left.ends_with(' ') || self.at_column && right.starts_with(' ');
            !has_space && is_full || !left.ends_with(' ') && is_seam(*at)
        };
        let doubtful: Vec<usize> = (1..rows.len()).filter(may_split_word).collect();
        let is_likely = |at: &usize| self.at_column || pieces[at - 1].ends_with('-');
        let likely: Vec<usize> = doubtful.iter().copied().filter(is_likely).collect();
        let flip = |at: &usize| match likely.contains(at) {
            true => likely.iter().copied().filter(|other| other != at).collect(),
            false => [&likely[..], &[*at]].concat(),
        };
        let mut choices = vec![likely.clone(), Vec::new(), doubtful.clone()];
        choices.extend(doubtful.iter().take(MAX_TRIALS).map(flip));
        choices.into_iter().unique().map(move |glued| {
            let mut text = String::new();
            for (at, piece) in pieces.iter().enumerate() {
                let space = if at == 0 || glued.contains(&at) { "" } else { " " };
                text.extend([space, piece.trim_matches(is_space)]);
            }
            text
        })
    }
}

/// The padding that a join drops. A newline at the end of a row is the row's own, and stays.
fn is_space(c: char) -> bool {
    c != '\n' && is_padding(c)
}
