//! Showing the input's control characters, so that a terminal does not obey them.

/// The text with Unicode's picture for each control character, such as U+241B for an escape.
pub(crate) fn visible(text: &str) -> String {
    text.chars().map(picture).collect()
}

/// As [`visible`], for text whose escape codes are our own colours.
pub(super) fn visible_but_for_escapes(text: &str) -> String {
    text.chars().map(|c| if c == '\x1b' { c } else { picture(c) }).collect()
}

fn picture(c: char) -> char {
    /// The picture of NUL, which those of the other ASCII controls follow in order.
    const PICTURES: u32 = 0x2400;
    match c {
        '\n' | '\t' => c,
        '\x7f' => '\u{2421}',
        // These make a terminal show the rest of the line in another order.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if !c.is_control() => c,
        _ => char::from_u32(PICTURES + u32::from(c)).filter(|_| c < ' ').unwrap_or('\u{fffd}'),
    }
}
