//! Colour codes and other terminal escapes.

use crate::ir::Label;

/// The ways an escape character gets written out. A bare `[0;32m` has lost it altogether.
const SPELLED_ESCAPES: [&str; 17] = [
    "?", "\u{2190}", "<U+001B>", "<0x1b>", "<ESC>", "ESC", "^[", "\\x1b", "\\x1B", "\\033",
    "\\u001b", "\\u001B", "\\u{1b}", "\\e", "#033", "\u{241b}", "\u{fffd}",
];

const RESET: &str = "\x1b[0m";

fn is_parameter(c: char) -> bool {
    c.is_ascii_digit() || c == ';'
}

/// `ESC[0;32mt9ESC[0m`: LLVM 21 colours ids, and we colour opcodes too. Codes elsewhere, as in
/// assembly, are the program's own.
pub(super) fn drop_around_ids(line: &str) -> Option<String> {
    let mut text = String::new();
    for piece in line.contains(RESET).then(|| line.split_inclusive(RESET))? {
        let painted = piece.strip_suffix(RESET).and_then(|piece| piece.rsplit_once("\x1b["));
        let word = painted.and_then(|(before, code)| {
            let word = code.trim_start_matches(is_parameter).strip_prefix('m')?;
            (Label::is_llvms(word) || before.ends_with(" = ")).then_some([before, word])
        });
        text.extend(word.unwrap_or([piece, ""]));
    }
    (text.len() < line.len()).then_some(text)
}

/// escape := ESC ("[" parameters letter | "]" text (BEL | ESC "\") | "(" letter)
pub(super) fn drop_escapes(line: &str) -> Option<String> {
    let (start, rest) = line.split_once('\x1b')?;
    let after_escape = |piece: &str| match piece.as_bytes() {
        [b'[', tail @ ..] => {
            let parameters = tail.iter().take_while(|byte| (b' '..=b'?').contains(*byte)).count();
            1 + parameters + usize::from(tail.get(parameters).is_some_and(u8::is_ascii_graphic))
        }
        [b']', ..] => piece.find('\x07').map_or(piece.len(), |bell| bell + 1),
        [b'\\', ..] => 1,
        [b'(', b'A'..=b'Z', ..] => 2,
        _ => 0,
    };
    let pieces = rest.split('\x1b').map(|piece| &piece[after_escape(piece)..]);
    Some([start].into_iter().chain(pieces).collect())
}

/// `^[[0;32mt9^[[0m`: colour codes whose escape character is spelled out or lost.
pub(super) fn drop_spelled(line: &str) -> Option<String> {
    let (mut text, mut copied) = (String::new(), 0);
    for (at, _) in line.match_indices('[') {
        let code = &line[at + 1..];
        let digits = code.len() - code.trim_start_matches(is_parameter).len();
        let before = &line[copied..at];
        let spelled = SPELLED_ESCAPES.iter().find_map(|escape| before.strip_suffix(escape));
        // `[12ms]` is no colour: LLVM's own codes start with 0.
        let is_code = match code.as_bytes().get(digits) {
            _ if before.ends_with('\x1b') => false,
            Some(b'm') => spelled.is_some() || code.starts_with("0m") || code.starts_with("0;"),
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
