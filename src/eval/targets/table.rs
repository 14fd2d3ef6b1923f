//! Meanings as data: a file of `PATTERN = TEMPLATE` lines.

use std::sync::OnceLock;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::eval::target::SettingError;
use crate::ir::quote;
use crate::rules::pattern::{self, Tree};
use crate::rules::template::Template;

/// More than any instruction set has in one family, and few enough to spell out at once.
const MOST_MEMBERS: usize = 10_000;

pub(crate) struct Meaning {
    pub(super) pattern: Tree,
    /// The pattern's variables, without `$`.
    pub(super) names: Vec<String>,
    pub(super) template: Template,
}

/// One member of a line's family. It is parsed when a node first has its name.
struct Entry {
    line: usize,
    texts: [String; 2],
    meaning: OnceLock<Result<Meaning, String>>,
}

pub(crate) struct Table {
    entries: HashMap<String, Vec<Entry>>,
}

impl Table {
    /// Spells out the families, and parses nothing else yet.
    pub(super) fn new(text: &str) -> Result<Self, SettingError> {
        let mut entries: HashMap<String, Vec<Entry>> = HashMap::new();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let text = &text[..find_outside_brackets(text, '#').unwrap_or(text.len())];
            if text.trim().is_empty() {
                continue;
            }
            let equals =
                find_outside_brackets(text, '=').or(text.find(" = ").map(|space| space + 1));
            let equals = equals
                .ok_or_else(|| error(line, "expected `PATTERN = TEMPLATE`, and found no `=`"))?;
            for texts in members([&text[..equals], &text[equals + 1..]].map(str::trim))
                .map_err(|cause| error(line, &cause))?
            {
                entries.entry(head(&texts[0])).or_default().push(Entry {
                    line,
                    texts,
                    meaning: OnceLock::new(),
                });
            }
        }
        Ok(Self { entries })
    }

    /// Parses every line. `is_known` says whether another file gives a name its meaning.
    pub(super) fn check(&self, is_known: impl Fn(&str) -> bool) -> Result<(), SettingError> {
        for entry in
            self.entries.values().flatten().sorted_by_key(|entry| (entry.line, &entry.texts))
        {
            let meaning = entry.meaning().as_ref().map_err(|cause| error(entry.line, cause))?;
            for name in meaning.template.root.parts().filter_map(|part| part.opcode.as_deref()) {
                if !self.has(name) && !is_known(name) {
                    let misspelt = pattern::check_opcode(name).err().map(|error| error.to_string());
                    return Err(error(
                        entry.line,
                        &misspelt.unwrap_or_else(|| {
                            format!("the template uses `{name}`, which has no meaning")
                        }),
                    ));
                }
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// The meanings of a name, in the order of their lines, each with its line.
    pub(super) fn meanings(&self, name: &str) -> impl Iterator<Item = (usize, &Meaning)> {
        self.entries
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(|entry| Some((entry.line, entry.meaning().as_ref().ok()?)))
    }
}

impl Entry {
    fn meaning(&self) -> &Result<Meaning, String> {
        self.meaning.get_or_init(|| {
            let (pattern, names) = pattern::parse(&self.texts[0])
                .map_err(|cause| format!("in the pattern {cause}"))?;
            let template = Template::parse(&self.texts[1])
                .map_err(|cause| format!("in the template {cause}"))?;
            if pattern.opcode.is_none() {
                return Err("the pattern should start with the name of a node".into());
            }
            template.check_against(&pattern, &names)?;
            Ok(Meaning { pattern, names, template })
        })
    }
}

fn error(line: usize, cause: &str) -> SettingError {
    SettingError(format!("line {line}: {cause}"))
}

/// The name of the node that a pattern is for.
fn head(pattern: &str) -> String {
    let text = pattern.trim_start_matches(['(', ' ']);
    if let Some(quoted) = text.strip_prefix('"').and_then(|rest| rest.find('"')) {
        return quote::unquoted(&text[..quoted + 2]).into();
    }
    let word = text.split(|c: char| c.is_whitespace() || "(),<".contains(c)).next().unwrap_or(text);
    word.split("::").map(|part| part.split(':').next().unwrap_or(part)).join("::")
}

fn find_outside_brackets(text: &str, wanted: char) -> Option<usize> {
    let (mut depth, mut is_quoted) = (0, false);
    text.find(|c: char| {
        is_quoted ^= c == '"';
        depth +=
            if is_quoted { 0 } else { i32::from("(<{".contains(c)) - i32::from(")>}".contains(c)) };
        c == wanted && depth <= 0 && !is_quoted
    })
}

/// A stretch of a line.
enum Piece<'a> {
    Text(&'a str),
    /// The number of the group that it follows, and a text for each member of that.
    Choice(usize, Vec<&'a str>),
}

/// The pattern and the template of each member of a family.
///
/// group := "{" text {"," text} "}" | "{" number ":" text {"," text} "}" | "{" number "}"
fn members(sides: [&str; 2]) -> Result<Vec<[String; 2]>, String> {
    let (mut groups, mut pieces): (Vec<Vec<&str>>, [Vec<Piece<'_>>; 2]) = Default::default();
    for (side, mut rest) in sides.into_iter().enumerate() {
        while let Some((before, after)) = rest.split_once('{') {
            let (inside, after) = after.split_once('}').ok_or("a `{` is not closed")?;
            let (digits, list) = inside
                .split_once(':')
                .filter(|(digits, _)| digits.parse::<usize>().is_ok())
                .unwrap_or((inside, ""));
            let number = digits.parse::<usize>().ok();
            let mut texts = alternatives(if number.is_some() { list } else { inside });
            let group = match number {
                None if side == 0 => {
                    groups.push(texts.clone());
                    groups.len()
                }
                number => number.unwrap_or(1),
            };
            let own =
                group.checked_sub(1).and_then(|group| groups.get(group)).ok_or_else(|| {
                    format!("`{{{inside}}}` follows group {group}, which the pattern does not have")
                })?;
            if number.is_some() && !inside.contains(':') {
                texts.clone_from(own);
            } else if texts.len() != own.len() {
                return Err(format!(
                    "`{{{inside}}}` has {} members, and group {group} of the pattern has {}",
                    texts.len(),
                    own.len()
                ));
            }
            pieces[side].extend([Piece::Text(before), Piece::Choice(group - 1, texts)]);
            rest = after;
        }
        pieces[side].push(Piece::Text(rest));
    }
    if groups
        .iter()
        .try_fold(1_usize, |count, group| count.checked_mul(group.len()))
        .is_none_or(|count| count > MOST_MEMBERS)
    {
        return Err(format!("the family has over {MOST_MEMBERS} members"));
    }
    let spell = |picks: &[usize], pieces: &[Piece<'_>]| {
        pieces
            .iter()
            .map(|piece| match piece {
                Piece::Text(text) => *text,
                Piece::Choice(group, texts) => texts[picks[*group]],
            })
            .collect()
    };
    let picks = groups.iter().map(|group| 0..group.len()).multi_cartesian_product();
    Ok(picks.map(|picks| pieces.each_ref().map(|side| spell(&picks, side))).collect())
}

fn alternatives(mut list: &str) -> Vec<&str> {
    let mut texts = Vec::new();
    while let Some(comma) = find_outside_brackets(list, ',') {
        texts.push(list[..comma].trim());
        list = &list[comma + 1..];
    }
    texts.push(list.trim());
    texts
}
