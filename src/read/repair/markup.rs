//! What web pages, Markdown and FileCheck put in and around a dump.

use hashbrown::HashSet;

use super::characters::is_padding;
use crate::ir::Label;
use crate::read::error::Diagnostic;
use crate::read::section::Section;
use crate::read::syntax::{has_node_head, starts_node};

const TAGS: [&str; 4] = ["<pre>", "</pre>", "<code>", "</code>"];

fn without_tags(line: &str) -> String {
    TAGS.iter().fold(line.to_owned(), |text, tag| text.replace(tag, ""))
}

/// HTML has no `<` but in its tags.
pub(super) fn has_bare_bracket(line: &str) -> bool {
    line.contains('<') && without_tags(line).contains('<')
}

/// `Constant:i32&lt;1&gt;`
pub(super) fn decode_entities(line: &str) -> Option<String> {
    let bare = (line.contains('&') && !has_bare_bracket(line)).then(|| without_tags(line))?;
    let text = html_escape::decode_html_entities(&bare);
    (text != bare).then(|| text.replace('\u{a0}', " "))
}

/// `0x51c2308:`, of which a forum has taken the `<multiple use>` for a tag. It is known by the id's
/// own line, and by the next line, which is not the rest of a wrapped one.
pub(super) fn restore_markers(section: &Section, _: &mut Vec<Diagnostic>) -> Option<Section> {
    let texts = || section.rows.iter().map(|row| section.text(row).trim_end());
    let defined: HashSet<Label> =
        texts().filter(|text| has_node_head(text)).filter_map(starts_node).collect();
    let (mut mended, mut has_changed) = (section.emptied(), false);
    for (at, (row, text)) in section.rows.iter().zip(texts()).enumerate() {
        let is_marker = starts_node(text).is_some_and(|label| defined.contains(&label))
            && !text.contains([' ', '\t'])
            && section.rows.get(at + 1).is_none_or(|next| next.is_node());
        let text = if is_marker { &format!("{text} <multiple use>") } else { section.text(row) };
        mended.push(text, row.number, row.indent, row.kind);
        has_changed |= is_marker;
    }
    has_changed.then_some(mended)
}

/// Forums make a title's quotes curly.
pub(super) fn straighten_quotes(line: &str) -> Option<String> {
    const CURLY: [char; 2] = ['\u{2018}', '\u{2019}'];
    line.contains(CURLY).then(|| line.replace(CURLY, "'"))
}

/// Whether a line is empty but for markup.
pub(in crate::read) fn is_blank(text: &str) -> bool {
    let text = text.trim_matches(is_padding);
    matches!(text, "" | "+" | "-")
        || text.starts_with("```")
        || text.starts_with("~~~")
        || ["-EMPTY:", "-NEXT:"].iter().any(|directive| text.ends_with(directive))
}

/// A node's line before whatever closes the code span or the string that it was pasted in.
pub(super) fn drop_closing(line: &str) -> Option<String> {
    let text = without_closing(line, "`\"");
    (text.len() < line.len()).then(|| text.into())
}

/// The last line of a paste without the end of a code block, or of a span, a string or a colour that
/// `opening` has opened. Anything else may be a part of a name.
pub(in crate::read) fn without_closing<'t>(text: &'t str, opening: &str) -> &'t str {
    let tags = ["```", "</pre>", "</code>"].into_iter().filter_map(|tag| text.find(tag));
    let is_open = |mark: char| opening.contains(mark) && text.matches(mark).count() % 2 == 1;
    let backtick = text.rfind('`').filter(|_| is_open('`'));
    let escape = text.find('\x1b').filter(|_| opening.contains('\x1b'));
    let text = &text[..tags.chain(backtick).chain(escape).min().unwrap_or(text.len())];
    let unquoted = text.trim_end_matches([')', '}', ',', ';']).strip_suffix('"');
    unquoted.filter(|_| opening.contains('"')).unwrap_or(text)
}
