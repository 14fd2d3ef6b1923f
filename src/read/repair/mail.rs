//! Quoted-printable, in which mail spells `=` as `=3D` and breaks long lines with a final `=`.
//!
//! The `quoted_printable` crate drops the bytes that it does not expect, and a paste has many.

/// RFC 2045 allows an encoded line no more characters.
const MAX_WIDTH: usize = 76;

/// How a line ends that goes on in the next.
pub(super) const SOFT_BREAK: &str = "=\n";

/// `t7: i32 =3D add t5, t6`
pub(super) fn decode_quoted_printable(line: &str) -> Option<String> {
    let mut pieces = (!line.contains(" = ")).then(|| line.split('='))?;
    let mut bytes = pieces.next().filter(|first| first.len() < line.len())?.as_bytes().to_vec();
    for piece in pieces {
        let digits =
            piece.get(..2).filter(|pair| pair.bytes().all(|byte| byte.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"=".iter().chain(piece.as_bytes())),
        }
    }
    (bytes.len() < line.len()).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// The line without its soft break, if it ends in one.
pub(super) fn before_soft_break(line: &str) -> Option<&str> {
    line.trim_end_matches(['\r', '\0']).strip_suffix('=')
}

/// Joins the lines that soft breaks have made of one.
pub(super) struct SoftLines {
    pub(super) text: String,
    /// The `>` marks of a reply, which may have quoted the lines after they were encoded.
    quote_len: usize,
    /// Whether the first line is longer than an encoder makes them, so the marks were added later.
    is_surely_quoted: bool,
    open_brackets: isize,
}

impl SoftLines {
    pub(super) fn new(first: &str) -> Self {
        let quote = first[..first.len() - first.trim_start_matches(['>', ' ']).len()].trim_end();
        let mut lines = Self {
            text: quote.into(),
            quote_len: quote.len(),
            is_surely_quoted: first.trim_end().len() > MAX_WIDTH,
            open_brackets: 0,
        };
        lines.append(&first[quote.len()..]);
        lines
    }

    /// Adds the next line in place of the soft break.
    pub(super) fn push(&mut self, next: &str) {
        self.text.truncate(before_soft_break(&self.text).map_or(self.text.len(), str::len));
        // A `>` can also be the one that closes a payload.
        let is_quoted = self.quote_len > 0 && (self.is_surely_quoted || self.open_brackets <= 0);
        let unquoted = next.strip_prefix(&self.text[..self.quote_len]).filter(|_| is_quoted);
        self.append(unquoted.map_or(next, |rest| rest.strip_prefix(' ').unwrap_or(rest)));
    }

    fn append(&mut self, piece: &str) {
        self.open_brackets += piece.matches('<').count() as isize;
        self.open_brackets -= piece.matches('>').count() as isize;
        self.text.push_str(piece);
    }
}
