//! Ids that people have removed, elided or named, or that a FileCheck test has made patterns.
//!
//! Each gets a number that no other node has, and a warning says which.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use crate::ir::{Flags, Label, Opcode, ValueType};
use crate::read::error::Diagnostic;
use crate::read::section::Section;
use crate::read::syntax::{ids_in, is_whole_node, is_word};

/// How many names the warning lists.
const MAX_LISTED: usize = 8;

/// What stands in the place of an id.
enum StandIn<'t> {
    /// `src`, `[[ARG]]`, `[[ARG:t[0-9]+]]`: the same node wherever it stands.
    Name(&'t str),
    /// `0x...`, `t??`, `{{t[0-9]+}}`: some node.
    Blank,
}

/// The stand-in at the start of `text`, and its length.
fn stand_in(text: &str) -> Option<(StandIn<'_>, usize)> {
    let lead = ["0x", "t"].into_iter().find(|lead| text.starts_with(lead)).map_or(0, str::len);
    let rest = &text[lead..];
    if let Some(inside) = rest.strip_prefix("[[") {
        let end = inside.find("]]")?;
        let end = end + inside[end + 2..].bytes().take_while(|byte| *byte == b']').count();
        let name = inside[..end].trim_start_matches('#').split(':').next()?;
        return Some((StandIn::Name(name), lead + end + "[[]]".len()));
    }
    if let Some(inside) = rest.strip_prefix("{{") {
        return Some((StandIn::Blank, lead + inside.find("}}")? + "{{}}".len()));
    }
    let is_filler =
        |c: char| "\u{2026}.?*#".contains(c) || text.starts_with("0x") && "Xx".contains(c);
    let digits = rest.trim_start_matches(|c: char| text.starts_with("0x") && c.is_ascii_hexdigit());
    let after = digits.trim_start_matches(is_filler);
    let end = after.trim_start_matches(|c: char| text.starts_with("0x") && c.is_ascii_hexdigit());
    if lead > 0 && after.len() < digits.len() && !end.starts_with(char::is_alphanumeric) {
        return Some((StandIn::Blank, text.len() - end.len()));
    }
    if let Some(inside) = text.strip_prefix('<') {
        let len = inside.bytes().take_while(|byte| is_word(*byte)).count();
        let is_blank = inside[len..].starts_with('>') && &inside[..len] != "null";
        return is_blank.then_some((StandIn::Blank, len + "<>".len()));
    }
    let sigil = usize::from(text.starts_with('%'));
    let len = sigil + text[sigil..].bytes().take_while(|byte| is_word(*byte)).count();
    let is_name = len > sigil && !Label::is_llvms(&text[..len]);
    is_name.then_some((StandIn::Name(&text[..len]), len))
}

/// definition := types " = " opcode, with types that LLVM has and a name that could be an opcode's
fn is_definition(text: &str) -> bool {
    let Some((types, rest)) = text.split_once(" = ") else { return false };
    let name = rest.split([' ', '<', '\'', ',']).next().unwrap_or("");
    let is_opcode = Opcode::generic(name).is_some()
        || name.starts_with("llvm.")
        || matches!(name, "..." | "\u{2026}")
        || name.starts_with(char::is_uppercase)
            && name.bytes().all(|byte| is_word(byte) || byte == b':');
    is_opcode && types.split(',').all(|ty| ValueType::built_in(ty).is_some())
}

/// The stand-in of a row's own id, if it has one, and the definition after it.
fn edited_head(row: &str) -> Option<(StandIn<'_>, &str)> {
    if is_definition(row) {
        return Some((StandIn::Blank, row));
    }
    let (stand_in, len) = stand_in(row)?;
    Some((stand_in, row[len..].strip_prefix(": ").filter(|rest| is_definition(rest))?))
}

/// Where a node's line starts, if its id was edited: `top: v4i16 = extract_subvector src, …`.
pub(in crate::read) fn find_edited_node(line: &str) -> Option<usize> {
    let word_start = |end: usize| line[..end].rfind([' ', '\t']).map_or(0, |space| space + 1);
    let types = word_start(line.find(" = ")?);
    let id = line[..types].strip_suffix(": ").map(|before| word_start(before.len()));
    // `select:` and `CHECK:` are no names, and `let x: i32 = Y` is source code.
    let is_name = |at: &usize| {
        let (before, word) = (line[..*at].trim_end(), &line[*at..types]);
        let is_directive = before.ends_with([';', '/', '#']) && !word.contains(char::is_lowercase);
        !before.ends_with(char::is_alphabetic) && !is_directive
    };
    let bare = || (id.is_some() || !line[..types].contains(char::is_alphabetic)).then_some(types);
    let is_source = ["let", "mut", "const", "static"]
        .iter()
        .any(|word| id.is_some_and(|at| line[..at].trim_end().ends_with(word)));
    id.filter(is_name).or_else(bare).filter(|at| !is_source && edited_head(&line[*at..]).is_some())
}

struct Numbering<'t> {
    last: Label,
    names: HashMap<&'t str, Label>,
    /// Names that stand for no one node.
    blanks: HashSet<&'t str>,
    /// Whether some line has a name for its id. Only then is a bare word taken for an operand.
    has_names: bool,
    /// What the warning says of each stand-in.
    given: Vec<String>,
}

impl<'t> Numbering<'t> {
    fn label(&mut self, stand_in: StandIn<'t>) -> Label {
        match stand_in {
            StandIn::Name(name) if self.blanks.contains(&name) => self.fresh(StandIn::Blank),
            StandIn::Name(name) if self.names.contains_key(name) => self.names[name],
            _ => self.fresh(stand_in),
        }
    }

    fn fresh(&mut self, stand_in: StandIn<'t>) -> Label {
        let next = self.last.value().wrapping_add(1);
        self.last = if self.last.is_address() { Label::Address(next) } else { Label::Number(next) };
        self.given.push(match stand_in {
            StandIn::Name(name) => format!("{} for {name}", self.last),
            StandIn::Blank => self.last.to_string(),
        });
        if let StandIn::Name(name) = stand_in {
            self.names.insert(name, self.last);
        }
        self.last
    }

    /// Appends `text`, with a label for each stand-in that is a whole operand.
    fn rename_operands(&mut self, mut text: &'t str, out: &mut String) {
        let mut depth = 0_usize;
        while let Some(c) = text.chars().next() {
            let is_operand = |(stand_in, len): &(StandIn<'_>, usize)| {
                let rest = text[*len..].strip_prefix(':').map_or(&text[*len..], |result| {
                    result.trim_start_matches(|c: char| c.is_ascii_digit())
                });
                let is_allowed = match stand_in {
                    StandIn::Name(name) if !text[..*len].contains("[[") => {
                        self.has_names
                            && Flags::from_name(name).is_none()
                            && !name.starts_with(|c: char| c.is_ascii_digit())
                    }
                    _ => !text.starts_with("{{.*}}"),
                };
                // A word before a variable is a flag, even one that is not known.
                let has_details = rest.starts_with(" [") && !rest.starts_with(" [[");
                is_allowed && (rest.is_empty() || rest.starts_with([',', '<']) || has_details)
            };
            // The first word is the opcode, and a register's name follows its type.
            let word = out.strip_suffix(' ').and_then(|before| before.rsplit(' ').next());
            let starts_operand = depth == 0
                && word.is_some_and(|word| {
                    word != "=" && (word.ends_with(',') || !word.starts_with("Register"))
                });
            match stand_in(text).filter(|found| starts_operand && is_operand(found)) {
                Some((stand_in, len)) => {
                    out.push_str(&self.label(stand_in).to_string());
                    text = &text[len..];
                }
                None if depth == 0 && text.starts_with("{{.*}}") => return out.push_str("..."),
                None => {
                    depth = (depth + usize::from(c == '<')).saturating_sub(usize::from(c == '>'));
                    out.push(c);
                    text = &text[c.len_utf8()..];
                }
            }
        }
    }
}

/// `[[LOW:t[0-9]+]]: i64 = and [[ARG]], Constant:i64<255>`
pub(super) fn number_edited_ids(
    section: &Section,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Section> {
    let has_stand_in = |text: &str| {
        edited_head(text).is_some()
            || ["[[", "{{", "0x..", "0x\u{2026}"].iter().any(|sign| text.contains(sign))
                && !is_whole_node(text)
    };
    let first = section.nodes().find(|row| has_stand_in(section.text(row)))?;
    let whole_ids = section.rows.iter().flat_map(|row| {
        let text = section.text(row);
        ids_in(text)
            .filter(move |(at, _)| stand_in(&text[*at..]).is_none() && !text[..*at].ends_with('<'))
    });
    let is_own = |(at, label): &(usize, Label)| *at == 0 || !label.is_address();
    let last = whole_ids.filter(is_own).map(|(_, label)| label).max().unwrap_or(Label::Number(0));
    let mut numbering = Numbering {
        last,
        names: HashMap::new(),
        blanks: HashSet::new(),
        has_names: false,
        given: Vec::new(),
    };

    let head = |row| edited_head(section.text(row)).filter(|_| row.is_node());
    let name_of = |row| match head(row)? {
        (StandIn::Name(name), _) => Some(name),
        _ => None,
    };
    // `tXX` on several lines is no name, but a blank.
    let definitions = section.rows.iter().filter_map(name_of).counts();
    numbering.has_names = !definitions.is_empty();
    let heads: Vec<_> = (section.rows.iter().map(head))
        .map(|head| head.map(|(stand_in, rest)| (numbering.fresh(stand_in), rest)))
        .collect();
    let defined = numbering.given.len();
    numbering
        .blanks
        .extend(definitions.iter().filter(|(_, count)| **count > 1).map(|(name, _)| *name));
    let mut renamed = section.emptied();
    for (row, head) in section.rows.iter().zip(heads) {
        let mut text = head.map_or_else(String::new, |(label, _)| format!("{label}: "));
        let rest = head.map_or(section.text(row), |(_, rest)| rest);
        let (types, rest) = rest.split_at(rest.find("= ").filter(|_| row.is_node()).unwrap_or(0));
        text.push_str(types);
        // No node uses itself, so a name that does so here is a blank.
        let own = name_of(row).filter(|name| numbering.blanks.insert(name));
        numbering.rename_operands(rest.trim_end(), &mut text);
        own.inspect(|name| _ = numbering.blanks.remove(name));
        renamed.push(&text, row.number, row.indent, row.kind);
    }
    // An operand that is only a blank is linked to nothing, as if its line had been left out.
    renamed.is_elided |= numbering.given.len() > defined;
    if !numbering.given.is_empty() {
        let more = if numbering.given.len() > MAX_LISTED { ", and more" } else { "" };
        let listed = numbering.given.iter().take(MAX_LISTED).join(", ");
        let message = format!("ids were edited here, so these are made up: {listed}{more}");
        diagnostics.push(section.warning(first, 0, message));
    }
    Some(renamed)
}
