//! Putting wrapped lines back together, by finding the join that reads best.

use itertools::Itertools;

use super::characters::is_padding;
use super::widths::{is_usual, were_cut_at, width_of, wrap_width};
use super::{Peek, prefix, without_additions};
use crate::ir::{Payload, ValueType};
use crate::read::error::Diagnostic;
use crate::read::limits::MAX_WRAPPED_LINES;
use crate::read::section::{Row, Section};
use crate::read::syntax::{Body, Landmark, NodeLine, Operand, find_node, ids_in, landmark, locate};

/// Bounds the work on one line: how many of its lengths, and of its breaks, are tried.
const MAX_TRIALS: usize = 12;

/// Penalties, from the least to the most telling sign of a wrong join.
const MISSPACED: u32 = 1;
const DROPS_PROSE: u32 = 1;
const UNUSUAL_PART: u32 = 2;
const DROPS_IDS: u32 = 3;
const UNREADABLE: u32 = 10;

/// A wrap can fall between the words of `Cannot select:` or `In function:`.
pub(super) fn join_phrase(line: &str, peek: Peek<'_>) -> Option<(String, usize)> {
    let line = line.trim_end();
    let ends: &[&str] = match line.as_bytes() {
        [.., b'I', b'n'] => &["function:"],
        [.., b't'] if line.ends_with("Cannot") => &["yet select:", "select:"],
        [.., b't'] if line.ends_with("Cannot yet") => &["select:"],
        _ => return None,
    };
    let next = peek(0)?;
    let at = ends.iter().find_map(|end| locate(&next, end))?;
    Some((format!("{line} {}", &next[at..]), 1))
}

/// A long name makes a title wrap. A newline in a name looks the same, so it takes a sign of a wrap:
/// a break before the names, a prefix, or a line that is as wide as lines get.
pub(super) fn join_title(line: &str, peek: Peek<'_>) -> Option<(String, usize)> {
    let is_closed = |text: &str| {
        text.trim_end_matches(is_padding).strip_suffix('\'').is_some_and(|it| it.contains('\''))
    };
    if is_closed(line) || locate(line, "DAG:").is_none() {
        return None;
    }
    let Some(Landmark::Title(title)) = landmark(line) else { return None };
    let (width, mut joined) = (line.chars().count(), line.trim_end().to_owned());
    let mut is_wrap = title.names.is_none() || is_usual(width);
    is_wrap |= !line[..title.start].trim().is_empty();
    for count in 1..=MAX_WRAPPED_LINES {
        let next =
            peek(count - 1).filter(|it| landmark(it).is_none() && find_node(it).is_none())?;
        let rest = prefix::strip(&next, &line[..title.start]).trim();
        let is_new_word = rest.starts_with(['\'', '%']) && !joined.contains('\'');
        joined.extend([if is_new_word { " " } else { "" }, rest]);
        if is_closed(&joined) {
            return is_wrap.then_some((joined, count));
        }
        is_wrap |= next.chars().count() == width;
    }
    None
}

/// A copy with one row for each node. Other lines between nodes are reported.
pub(super) fn join_rows(section: &Section, diagnostics: &mut Vec<Diagnostic>) -> Option<Section> {
    let joiner = Joiner::new(section);
    let mut mended = section.emptied();
    for (position, rows) in section.chunks().with_position() {
        let mut used = 0;
        if rows[0].is_node {
            let text;
            (text, used) = joiner.with_raw_newlines(rows).unwrap_or_else(|| joiner.best_join(rows));
            mended.push(&text, rows[0].number, rows[0].indent, true);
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
        let is_needed = |rows: &&&[Row]| join_penalty(section.text(&rows[0]).trim_end()).is_none();
        let looks_filled = wrapped.iter().filter(is_needed).all(|rows| is_full(&rows[..2]));

        let cost = |joiner: &Self| {
            let first_guess = |rows| joiner.joins(rows).next().and_then(|text| join_penalty(&text));
            let total: u32 = wrapped.iter().map(|it| first_guess(it).unwrap_or(UNREADABLE)).sum();
            (total, joiner.at_column != looks_cut)
        };
        let width = width.filter(|it| is_usual(*it) || !wrapped.iter().all(|rows| is_prose(rows)));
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
        let is_whole = |text: &str| NodeLine::default().parse(text).is_ok();
        if self.looks_cut && self.width >= Some(self.section.title_width)
            || self.section.is_reformatted
            || rows.len() == 1
        {
            return None;
        }
        let counts = [rows.len()].into_iter().chain((2..rows.len().min(MAX_TRIALS)).rev());
        // After a line that is whole, only the rest of a symbol is more likely than prose.
        let first = self.section.text(&rows[0]);
        let counts = counts.filter(|_| !is_whole(first) || first.contains("Symbol"));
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
        let mut best = (u32::MAX, self.section.text(&rows[0]).trim_matches(is_space).into(), 1);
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
                    Some((cost, text)) if cost < best.0 => best = (cost, text, count),
                    _ => {}
                }
            }
        }
        (best.1, best.2)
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

/// How unlike LLVM's usual output a line is, if it can be read at all.
pub(in crate::read) fn join_penalty(text: &str) -> Option<u32> {
    let mut line = NodeLine::default();
    line.parse(text).ok()?;
    let leaves = line.operands.iter().filter_map(|operand| match operand {
        Operand::Leaf(leaf, _) => Some(leaf),
        _ => None,
    });
    let is_unusual = |leaf: &&Body<'_>| match &leaf.payload {
        Some(Payload::Block { name: Some(name), .. }) => name.contains(' '),
        _ => leaf.types.split(',').any(|ty| ValueType::built_in(ty).is_none()),
    };
    let unusual = line.unusual_parts + leaves.clone().filter(is_unusual).count() as u32;
    let is_misspaced = leaves.chain([&line.body]).any(has_misspaced_global)
        || text.contains("><")
        || has_misspaced_path(line.location);
    Some(UNUSUAL_PART * unusual + MISSPACED * u32::from(is_misspaced))
}

/// A global is its type, one space and `@name`. A type is one word, `ptr` or `i8*`, unless it has
/// brackets.
fn has_misspaced_global(body: &Body<'_>) -> bool {
    let Some(Payload::Global(global)) = &body.payload else { return false };
    let Some((ty, name)) = global.name().split_once('@') else { return false };
    let is_one_word = |ty: &str| ty.contains(['(', '[', '{', '<', '"']) || !ty.contains(' ');
    let is_spaced = ty.ends_with('(') || ty.strip_suffix(' ').is_some_and(is_one_word);
    !is_spaced || name.starts_with(' ')
}

/// Paths can hold spaces, but seldom beside their punctuation, and seldom commas.
fn has_misspaced_path(location: &str) -> bool {
    let is_mark = |byte: u8| b":/.".contains(&byte);
    let is_odd = |pair: &[u8]| matches!(*pair, [b' ', mark] | [mark, b' '] if is_mark(mark));
    location.contains(',') || location.as_bytes().windows(2).any(is_odd)
}

/// A row can end in a newline of its own.
fn is_space(c: char) -> bool {
    c != '\n' && is_padding(c)
}
