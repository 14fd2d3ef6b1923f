//! A DAG that was escaped into one line, as a string in JSON or an exception's message.

use crate::read::syntax::{HEADER, find_node, has_node_head};

/// Windows allows a path no more characters (`MAX_PATH`).
const MAX_PATH: usize = 260;

/// The first `escape` that a line of a DAG or the end of the string follows, and so is a newline and
/// not the `\n` of a Windows path.
fn first_break(line: &str, escape: &str) -> Option<usize> {
    let starts_dag_line = |piece: &str| {
        let piece = piece.replace("\\t", " ");
        piece.starts_with('"')
            || [HEADER, "In function", "Stack dump:"].iter().any(|words| piece.contains(words))
            || find_node(&piece).is_some_and(|(at, _)| has_node_head(&piece[at..]))
    };
    let mut places = line.match_indices(escape).map(|(at, _)| at);
    places.find(|at| line[at + escape.len()..].split(escape).next().is_some_and(starts_dag_line))
}

/// Syslog writes a newline as `#012`, and GitHub's annotations as `%0A`.
pub(super) fn decode_log_newlines(line: &str) -> Option<String> {
    let escape = ["#012", "%0A"].into_iter().find(|escape| first_break(line, escape).is_some())?;
    Some(line.replace(escape, "\n"))
}

/// `"Cannot select: t4: i32 = ctpop t3\nIn function: f"`
pub(super) fn decode_string(line: &str) -> Option<String> {
    let first_break = first_break(line, "\\n")?;
    let head = &line[..first_break];
    let words = ["Cannot ", "election DAG", "In function"].map(|words| head.find(words));
    let dag_start = words.into_iter().chain([find_node(head).map(|(at, _)| at)]).flatten().min();
    let mut quote = head[..dag_start.unwrap_or(head.len())].chars().rfind(|c| "\"'".contains(*c));
    if line[first_break..].starts_with("\\n\"") {
        quote = Some('"');
    }
    let (last_quote, last_node) = (line.rfind('\''), line.rfind(" = "));

    let mut decoded = Decoded::new(line);
    let mut at = 0;
    while let Some(c) = line[at..].chars().next() {
        let closes = at > first_break && quote == Some(c) && (c == '"' || Some(at) == last_quote);
        let (plain, len) = decoded.escape_at(&line[at..]).unwrap_or((c, c.len_utf8()));
        at += len;
        if !closes {
            decoded.push(plain);
        } else if last_node > Some(at) {
            quote = None;
            decoded.push('\n');
        } else {
            break;
        }
    }
    // Some logs wrap each line in a string of its own.
    let mut text = decoded.text;
    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
    Some(text)
}

struct Decoded {
    text: String,
    /// Where only newlines were escaped, the backslashes of paths stand for themselves.
    doubles_backslashes: bool,
    /// Whether the last line of `text` has defined a node.
    is_in_node: bool,
}

impl Decoded {
    fn new(line: &str) -> Self {
        let single = line.replace("\\\\", "");
        let is_escape = |rest: &str| rest.starts_with(['n', 'r', 't', '"', '\'', '$', '/', 'u']);
        let doubles_backslashes = single.split('\\').skip(1).all(is_escape);
        Self { text: String::with_capacity(line.len()), doubles_backslashes, is_in_node: false }
    }

    fn push(&mut self, c: char) {
        self.text.push(c);
        self.is_in_node = c != '\n' && (self.is_in_node || self.text.ends_with(" = "));
    }

    /// The character that the escape at the start of `rest` stands for, and the escape's length.
    fn escape_at(&self, rest: &str) -> Option<(char, usize)> {
        let code = rest.strip_prefix('\\')?;
        Some(match code.chars().next()? {
            'n' if !self.is_in_path(&code[1..]) => ('\n', 2),
            'r' if code.starts_with("r\\n") => ('\n', 4),
            't' if self.text.ends_with(['\n', '\t']) => ('\t', 2),
            't' if self.doubles_backslashes && !self.is_in_path(&code[1..]) => ('\t', 2),
            'u' => (char::from_u32(u32::from_str_radix(code.get(1..5)?, 16).ok()?)?, 6),
            c @ ('"' | '\'') => (c, 2),
            c @ ('\\' | '$' | '/') if self.doubles_backslashes => (c, 2),
            _ => return None,
        })
    }

    /// `\nodes.rs:2`: a file's name goes on to its line number.
    fn is_in_path(&self, after: &str) -> bool {
        let len = after.bytes().take(MAX_PATH).take_while(|byte| !b":,\"".contains(byte)).count();
        let (name, end) = after.as_bytes().split_at(len);
        let before = self.text.trim_end_matches(|c: char| c.is_ascii_digit());
        let has_line_number = before.len() < self.text.len() && before.ends_with(':');
        name.first().is_some_and(|first| !b" \\".contains(first))
            && name.contains(&b'.')
            && matches!(end, [b':', b'0'..=b'9', ..])
            && self.is_in_node
            && !has_line_number
    }
}
