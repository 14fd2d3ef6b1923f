//! Undoing the escapes that mail, logs and web pages put into a line.

use super::decode::clean_line;
use super::landmark::{HEADER, find_node, has_node_head};

/// The ways an escape character gets written out. A bare `[0;32m` has lost it altogether.
const SPELLED_ESCAPES: [&str; 17] = [
    "?", "\u{2190}", "<U+001B>", "<0x1b>", "<ESC>", "ESC", "^[", "\\x1b", "\\x1B", "\\033",
    "\\u001b", "\\u001B", "\\u{1b}", "\\e", "#033", "\u{241b}", "\u{fffd}",
];

const ENTITIES: [(&str, &str); 7] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    ("&nbsp;", " "),
    ("&amp;", "&"),
];

/// Decodes each `=XX` of quoted-printable text.
pub(super) fn quoted_printable(line: &str) -> String {
    let mut bytes = Vec::with_capacity(line.len());
    let mut rest = line.as_bytes();
    while let [first, tail @ ..] = rest {
        let digit = |at: usize| char::from(*tail.get(at)?).to_digit(16);
        rest = match (first, digit(0), digit(1)) {
            (b'=', Some(high), Some(low)) => {
                bytes.push((high << 4 | low) as u8);
                &tail[2..]
            }
            _ => {
                bytes.push(*first);
                tail
            }
        };
    }
    let mut text = String::new();
    clean_line(&bytes, &mut text);
    text
}

/// Removes colour codes whose escape character is spelled out or lost.
pub(super) fn strip_spelled_colors(line: &str) -> Option<String> {
    let (mut text, mut copied) = (String::new(), 0);
    for (at, _) in line.match_indices('[') {
        let code = &line.as_bytes()[at + 1..];
        let digits = code.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
        let before = &line[copied..at];
        let spelled = SPELLED_ESCAPES.iter().find_map(|escape| before.strip_suffix(escape));
        // `[12ms]` is no colour: LLVM's own codes start with 0.
        let is_code = match code.get(digits) {
            Some(b'm') => spelled.is_some() || matches!(code, [b'0', b'm' | b';', ..]),
            Some(b'K') => spelled.is_some(),
            _ => false,
        };
        if is_code {
            text.push_str(spelled.unwrap_or(before));
            copied = at + digits + 2;
        }
    }
    (copied > 0).then(|| text + &line[copied..])
}

/// Decodes HTML's entities, in a line that had all its brackets escaped.
pub(super) fn html_entities(line: &str) -> Option<String> {
    ENTITIES.iter().find(|(entity, _)| line.contains(entity))?;
    let tags = ["<pre>", "</pre>", "<code>", "</code>"];
    let bare = tags.iter().fold(line.to_owned(), |text, tag| text.replace(tag, ""));
    let decode = |text: String, (entity, plain): &(&str, &str)| text.replace(entity, plain);
    (!bare.contains('<')).then(|| ENTITIES.iter().fold(bare, decode))
}

/// Whether what follows an escaped newline shows that it is one, and not `\n` in a Windows path.
fn starts_dag_line(rest: &str) -> bool {
    let len = rest.bytes().take(400).take_while(|byte| byte.is_ascii()).count();
    let line = rest[..len].split("\\n").next().unwrap_or("").replace("\\t", " ");
    rest.starts_with('"')
        || line.contains("In function")
        || line.contains(HEADER)
        || find_node(&line).is_some_and(|(at, _)| has_node_head(&line[at..]))
}

/// Turns a DAG that was escaped into one line back into several.
pub(super) fn escaped_newlines(line: &str) -> Option<String> {
    let first_break = |escape: &str| {
        let mut places = line.match_indices(escape).map(|(at, _)| at);
        places.find(|at| starts_dag_line(&line[at + escape.len()..]))
    };
    // Syslog and GitHub's annotations have spellings of their own.
    if let Some(escape) = ["#012", "%0A"].into_iter().find(|escape| first_break(escape).is_some()) {
        return Some(line.replace(escape, "\n"));
    }
    let first_break = first_break("\\n")?;
    let head = &line[..first_break];
    let dag_start =
        [head.find("Cannot "), head.find("election DAG"), find_node(head).map(|it| it.0)];
    let lead = &head[..dag_start.into_iter().flatten().min().unwrap_or(head.len())];
    let mut quote = lead.chars().rfind(|c| matches!(c, '"' | '\''));
    // Where only newlines were escaped, the backslashes of paths stand for themselves.
    let doubles_backslashes = line
        .replace("\\\\", "")
        .split('\\')
        .skip(1)
        .all(|rest| rest.starts_with(['n', 'r', 't', '"', '\'', '$', '/', 'u']));

    let mut text = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(c) = rest.chars().next() {
        let (plain, len) = escape_at(rest, &text, doubles_backslashes).unwrap_or((c, c.len_utf8()));
        let is_past_head = line.len() - rest.len() > first_break;
        rest = &rest[len..];
        let closes = is_past_head && quote == Some(c) && (c == '"' || !rest.contains(c));
        if !closes {
            text.push(plain);
        } else if rest.contains(" = ") {
            quote = None;
            text.push('\n');
        } else {
            break;
        }
    }
    // Some logs wrap each line in a string of its own.
    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
    // `\u001b` can have spelled any control code.
    let mut clean = String::new();
    clean_line(text.as_bytes(), &mut clean);
    Some(clean)
}

/// The character that the escape at the start of `rest` stands for, and the escape's length.
fn escape_at(rest: &str, before: &str, doubles_backslashes: bool) -> Option<(char, usize)> {
    let code = rest.strip_prefix('\\')?;
    // In a path, a file's name goes on to its line number.
    let is_newline = |after: &str| {
        let name_len = after.bytes().take(400).take_while(|byte| !b":,\"".contains(byte)).count();
        let (name, end) = after.as_bytes().split_at(name_len);
        let is_path = name.first().is_some_and(|first| !b" \\".contains(first))
            && name.contains(&b'.')
            && matches!(end, [b':', b'0'..=b'9', ..]);
        let ends_place = || {
            before.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(':')
                && !before.ends_with(':')
        };
        !is_path || ends_place() || is_outside_node(before)
    };
    Some(match code.chars().next()? {
        'n' if is_newline(&code[1..]) => ('\n', 2),
        'r' if code.starts_with("r\\n") => ('\n', 4),
        't' if before.ends_with(['\n', '\t']) => ('\t', 2),
        'u' => (char::from_u32(u32::from_str_radix(code.get(1..5)?, 16).ok()?)?, 6),
        c @ ('"' | '\'') => (c, 2),
        c @ ('\\' | '$' | '/') if doubles_backslashes => (c, 2),
        _ => return None,
    })
}

/// Whether the last line of `text` is a short one that defines no node.
fn is_outside_node(text: &str) -> bool {
    let len = text.bytes().rev().take(400).take_while(|byte| *byte != b'\n').count();
    len < 400 && !text[text.len() - len..].contains(" = ")
}
