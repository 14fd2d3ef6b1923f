//! Wraps that fall in a title, the words of an error or an id, and so hide what a line is.

use super::characters::is_padding;
use super::prefix;
use super::widths::is_usual;
use crate::read::limits::MAX_WRAPPED_LINES;
use crate::read::syntax::{Landmark, find_node, has_node_head, landmark, locate};

/// Gives the line that follows the current one and this many more, if there is one.
pub(super) type Peek<'a> = &'a mut dyn FnMut(usize) -> Option<String>;

/// A line, put together with some of those that followed it.
pub(super) struct Rejoined {
    pub(super) text: String,
    pub(super) further_lines: usize,
}

/// A wrap can fall between the words of `Cannot select:` or `In function:`.
pub(super) fn join_phrase(line: &str, peek: Peek<'_>) -> Option<Rejoined> {
    let line = line.trim_end();
    let ends: &[&str] = match line.as_bytes() {
        [.., b'I', b'n'] => &["function:"],
        [.., b't'] if line.ends_with("Cannot") => &["yet select:", "select:"],
        [.., b't'] if line.ends_with("Cannot yet") => &["select:"],
        _ => return None,
    };
    let next = peek(0)?;
    let at = ends.iter().find_map(|end| locate(&next, end))?;
    Some(Rejoined { text: format!("{line} {}", &next[at..]), further_lines: 1 })
}

/// A long name makes a title wrap. A newline in a name looks the same, so it takes a sign of a wrap:
/// a break before the names, a prefix, or a line that is as wide as lines get.
pub(super) fn join_title(line: &str, peek: Peek<'_>) -> Option<Rejoined> {
    let is_closed = |text: &str| {
        text.trim_end_matches(is_padding).strip_suffix('\'').is_some_and(|open| open.contains('\''))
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
            peek(count - 1).filter(|next| landmark(next).is_none() && find_node(next).is_none())?;
        let rest = prefix::strip(&next, &line[..title.start]).trim();
        let is_new_word = rest.starts_with(['\'', '%']) && !joined.contains('\'');
        joined.extend([if is_new_word { " " } else { "" }, rest]);
        if is_closed(&joined) {
            return is_wrap.then_some(Rejoined { text: joined, further_lines: count });
        }
        is_wrap |= next.chars().count() == width;
    }
    None
}

/// A wrap at a fixed column can fall inside the id of a deeply indented line.
pub(in crate::read) fn splits_id(line: &str, next: &str) -> bool {
    /// `0x`, sixteen digits and a colon.
    const MAX_ID_BYTES: usize = 19;
    let start = line.trim_start();
    start.len() <= MAX_ID_BYTES && !start.contains(' ') && has_node_head(&format!("{start}{next}"))
}
