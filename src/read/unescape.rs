//! Undoing the escapes that mail, logs and web pages put into a line.

use super::decode::clean_line;
use super::landmark::{find_node, starts_node};

/// The ways an escape character gets written out. A bare `[0;32m` has lost it altogether.
const SPELLED_ESCAPES: [&str; 15] = [
    "<U+001B>", "<0x1b>", "<ESC>", "ESC", "^[", "\\x1b", "\\x1B", "\\033", "\\u001b", "\\u001B",
    "\\u{1b}", "\\e", "#033", "\u{241b}", "\u{fffd}",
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
    let is_escaped = line.contains('&')
        && !line.contains('<')
        && ENTITIES.iter().any(|(entity, _)| line.contains(entity));
    let decode = |text: String, (entity, plain): &(&str, &str)| text.replace(entity, plain);
    is_escaped.then(|| ENTITIES.iter().fold(line.to_owned(), decode))
}

/// Whether what follows an escaped newline shows that it is one, and not `\n` in a Windows path.
fn starts_dag_line(mut rest: &str) -> bool {
    while let Some(further) = ["\\t", "\\r", " "].iter().find_map(|it| rest.strip_prefix(it)) {
        rest = further;
    }
    starts_node(rest).is_some()
        || rest.starts_with("In function")
        || rest.starts_with("SelectionDAG")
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
        quote = quote.filter(|_| !closes);
        text.push(if closes { '\n' } else { plain });
    }
    // `\u001b` can have spelled any control code.
    let mut clean = String::new();
    clean_line(text.as_bytes(), &mut clean);
    Some(clean)
}

/// The character that the escape at the start of `rest` stands for, and the escape's length.
fn escape_at(rest: &str, before: &str, doubles_backslashes: bool) -> Option<(char, usize)> {
    let code = rest.strip_prefix('\\')?;
    let is_newline = |after: &str| {
        !after.starts_with(|c: char| {
            c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c)
        }) || starts_node(after).is_some()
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
