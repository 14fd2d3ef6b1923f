//! Undoing what mail, logs, web pages and editors do to LLVM's text. This stage knows no graphs.
//!
//! Only lines that `syntax` refuses are repaired, and a repair counts only if it makes more of the
//! line parse. A line that parses is changed only by an [encoding](Undo::Encoding) that the lines
//! around it have proved. Every kind of damage is an entry of [`DAMAGE`].

mod breaks;
mod characters;
mod colors;
mod cuts;
mod edits;
mod escapes;
mod fit;
mod function_name;
mod kinds;
mod mail;
mod markup;
mod penalty;
pub(super) mod prefix;
mod renaming;
mod signs;
mod stream;
mod widths;
mod wraps;

pub(super) use breaks::splits_id;
pub(super) use characters::{bad_bytes_warning, has_loose_node_head, is_padding};
pub(super) use cuts::parse_start;
pub(super) use edits::is_elision;
pub(super) use function_name::FunctionLine;
pub(super) use markup::{is_blank, without_closing};
pub(super) use penalty::ends_before;
pub(super) use renaming::find_edited_node;
pub(super) use signs::Signs;
pub(super) use stream::Lines;

use super::error::Diagnostic;
use super::section::Section;
use breaks::{Peek, Rejoined};
use fit::{Fit, fit};
use signs::Sign::{self, BeforeHex, Rare, SoftBreak, Splitter, Text, Unprintable};

/// The repaired text, or `None` if the text shows no sign of the damage.
type Rewrite = fn(&str) -> Option<String>;

struct Damage {
    undo: Undo,
    /// A damaged text and its repair.
    #[cfg_attr(not(test), expect(dead_code, reason = "the table's test reads it"))]
    example: [&'static str; 2],
}

enum Undo {
    Encoding(Encoding),
    /// A title or the words of an error were broken over several lines.
    Break(fn(&str, Peek<'_>) -> Option<Rejoined>),
    /// Something was added to one node's line.
    Addition(Rewrite),
    /// It takes all of a DAG's lines to see what was done.
    Rows(fn(&Section, &mut Vec<Diagnostic>) -> Option<Section>),
}

/// Something that was done to every line. Once one line has proved it, it is undone in each, until
/// one comes that it cannot have been done to.
struct Encoding {
    /// The result can be several lines.
    decode: Rewrite,
    /// Whether a line shows that it was not done.
    is_absent: fn(&str) -> bool,
    /// It is tried only on a line that has a sign of some encoding.
    signs: &'static [Sign],
}

const fn encoding(decode: Rewrite, is_absent: fn(&str) -> bool, signs: &'static [Sign]) -> Undo {
    Undo::Encoding(Encoding { decode, is_absent, signs })
}

/// A node's line that parses has no colour codes or odd spaces between its parts.
fn is_intact_node(line: &str) -> bool {
    line.contains(" = ") && fit(line) == Fit::Whole
}

/// Outer layers come first, and of two that undo the same thing, the one that changes less.
const DAMAGE: &[Damage] = &[
    Damage {
        undo: encoding(characters::drop_nuls, |line| !line.contains('\0'), &[Splitter(b'\0')]),
        example: ["t\x001\0:\0 \0i\08\0 \0=\0 \0a\0b\0s\0", "t1: i8 = abs"],
    },
    Damage {
        undo: encoding(
            characters::drop_final_return,
            |line| !line.ends_with('\r'),
            &[Splitter(b'\r')],
        ),
        example: ["t1: i8 = abs t0\r\nIn function: f\r", "t1: i8 = abs t0\nIn function: f"],
    },
    Damage {
        undo: encoding(
            characters::split_at_returns,
            |line| !line.contains('\r'),
            &[Splitter(b'\r')],
        ),
        example: ["t1: i8 = abs t0\r\tt2: i8 = abs t1", "t1: i8 = abs t0\n\tt2: i8 = abs t1"],
    },
    Damage {
        undo: encoding(
            mail::decode_quoted_printable,
            |line| line.contains(" = "),
            &[BeforeHex(b'='), SoftBreak],
        ),
        example: ["Can=\nnot select: t4: i8 =3D abs=20t3", "Cannot select: t4: i8 = abs t3"],
    },
    Damage {
        undo: encoding(markup::decode_entities, markup::has_bare_bracket, &[Rare(b'&')]),
        example: ["t1: i8 = Constant&lt;1&gt;, a&amp;b.c:3", "t1: i8 = Constant<1>, a&b.c:3"],
    },
    Damage {
        undo: encoding(escapes::decode_string, |line| !line.contains("\\n\""), &[Rare(b'\\')]),
        example: [r#"E("t2: i8 = abs t1\n t1: i8 = a")"#, "E(\"t2: i8 = abs t1\n t1: i8 = a"],
    },
    Damage {
        undo: encoding(escapes::decode_log_newlines, |_| true, &[Text("#012"), Text("%0A")]),
        example: ["t2: i8 = abs t1#012 t1: i8 = abs t0", "t2: i8 = abs t1\n t1: i8 = abs t0"],
    },
    Damage {
        undo: encoding(colors::drop_around_ids, is_intact_node, &[Unprintable]),
        example: ["\x1b[0;32mt9\x1b[0m: i8 = a S:i8'\x1b[1m'", "t9: i8 = a S:i8'\x1b[1m'"],
    },
    Damage {
        undo: encoding(colors::drop_escapes, is_intact_node, &[Unprintable]),
        example: ["\x1b]0;make\x07t9: \x1b[31m\x1b[Ki8\x1b[m = abs t1", "t9: i8 = abs t1"],
    },
    Damage {
        undo: encoding(
            colors::drop_spelled,
            is_intact_node,
            &[BeforeHex(b'['), Rare(b';'), Text("#033")],
        ),
        example: ["^[[0;32mt9^[[0m: i8 = abs [0;30mt0[0m", "t9: i8 = abs t0"],
    },
    Damage {
        undo: encoding(characters::drop_invisible, |_| true, &[Unprintable]),
        example: ["t1:\u{200b} i8 = abs t0\u{feff}", "t1: i8 = abs t0"],
    },
    Damage {
        undo: encoding(
            characters::plain_spaces,
            |line| line.trim().contains(" = "),
            &[Unprintable],
        ),
        example: ["t1:\u{a0}i8\u{202f}=\u{fffd}abs", "t1: i8 = abs"],
    },
    Damage {
        undo: encoding(markup::straighten_quotes, |_| true, &[Unprintable]),
        example: ["A selection DAG: BB#1 \u{2018}f:b\u{2019}", "A selection DAG: BB#1 'f:b'"],
    },
    Damage {
        undo: Undo::Break(breaks::join_phrase),
        example: ["9:14 In\n9:15 function: f", "9:14 In function: f"],
    },
    Damage {
        undo: Undo::Break(breaks::join_title),
        example: ["Initial selection DAG:\n%bb.0 'f:b'", "Initial selection DAG: %bb.0 'f:b'"],
    },
    Damage {
        undo: Undo::Addition(characters::single_spaces),
        example: ["t1: i8\t=\tabs   t0", "t1: i8 = abs t0"],
    },
    // Lines of assembly prove nothing, so their entities may only show once the line is whole.
    Damage {
        undo: Undo::Addition(markup::decode_entities),
        example: ["t1: i8 = a S:i8'', M:ch&lt;null&gt;", "t1: i8 = a S:i8'', M:ch<null>"],
    },
    Damage {
        undo: Undo::Addition(markup::drop_closing),
        example: ["t1: i8 = abs t0</code>", "t1: i8 = abs t0"],
    },
    Damage {
        undo: Undo::Addition(edits::drop_comment),
        example: ["t1: i8 = abs t0   // the argument", "t1: i8 = abs t0"],
    },
    Damage {
        undo: Undo::Rows(markup::restore_markers),
        example: ["t1: i8 = abs t0\nt1:", "t1: i8 = abs t0\nt1: <multiple use>"],
    },
    Damage {
        undo: Undo::Rows(renaming::number_edited_ids),
        example: ["x: i8 = abs 0x...\n[[Y:t.*]]: i8 = abs x", "t1: i8 = abs t3\nt2: i8 = abs t1"],
    },
    Damage {
        undo: Undo::Rows(wraps::join_rows),
        example: ["t2: i8 = add t1,\n   Constant:i8<1>", "t2: i8 = add t1, Constant:i8<1>"],
    },
    Damage {
        undo: Undo::Rows(cuts::keep_whole_starts),
        example: ["t2: i8 = add t1, Const...", "t2: i8 = add t1"],
    },
];

/// A section in which some line was refused, with one row for each node.
pub(super) fn mend(section: &Section, diagnostics: &mut Vec<Diagnostic>) -> Section {
    let mut mended = None;
    for damage in DAMAGE {
        if let Undo::Rows(undo) = damage.undo {
            mended = undo(mended.as_ref().unwrap_or(section), diagnostics).or(mended);
        }
    }
    mended.unwrap_or_else(|| section.clone())
}

/// A node's line, and then that line with one more kind of addition undone each time.
fn without_additions(line: &str) -> impl Iterator<Item = String> {
    let mut current = line.to_owned();
    let undone = DAMAGE.iter().filter_map(move |damage| {
        let Undo::Addition(undo) = damage.undo else { return None };
        current = undo(&current)?;
        Some(current.clone())
    });
    std::iter::once(line.to_owned()).chain(undone)
}

/// A line that is no part of a DAG, without what a terminal would not show.
pub(super) fn plain_prose(line: &str) -> Option<String> {
    let steps: [Rewrite; 4] = [
        characters::drop_nuls,
        colors::drop_escapes,
        colors::drop_spelled,
        characters::plain_spaces,
    ];
    steps.iter().fold(None, |text, step| step(text.as_deref().unwrap_or(line)).or(text))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::read::section::RowKind;
    use crate::read::syntax::starts_node;
    use crate::read::text::Line;

    fn repaired(text: &str) -> String {
        let (mut lines, mut line) = (Lines::new(text.as_bytes()), Line::default());
        let mut found = Vec::new();
        while lines.read(&mut line).unwrap() {
            found.push(line.text.clone());
        }
        found.join("\n")
    }

    fn mended(text: &str) -> String {
        let mut section = Section::default();
        for (number, line) in (1..).zip(text.lines()) {
            let is_node =
                number == 1 || starts_node(line).is_some() || find_edited_node(line).is_some();
            section.push(line, number, 0, if is_node { RowKind::Node } else { RowKind::Other });
        }
        let section = mend(&section, &mut Vec::new());
        section.rows.iter().map(|row| section.readable_text(row)).join("\n")
    }

    #[test]
    fn each_kind_of_damage_is_undone_and_its_repair_is_left_alone() {
        for Damage { undo, example: [damaged, clean] } in DAMAGE {
            let repair = match undo {
                Undo::Encoding(_) | Undo::Break(_) => repaired,
                Undo::Addition(_) | Undo::Rows(_) => mended,
            };
            assert_eq!(repair(damaged), *clean);
            assert_eq!(repair(clean), *clean);
        }
    }

    #[test]
    fn each_encoding_lists_a_sign_that_its_example_shows() {
        for Damage { undo, example: [damaged, _] } in DAMAGE {
            let Undo::Encoding(encoding) = undo else { continue };
            let signs = Signs::new(encoding.signs.iter().copied());
            assert!(damaged.split('\n').any(|line| signs.are_in(line)), "{damaged}");
        }
    }

    #[test]
    fn a_line_that_parses_keeps_every_sign_of_damage() {
        for Damage { example: [damaged, _], .. } in DAMAGE {
            let line = format!("t1: i8 = a S:i8'{}'", damaged.replace(['\n', '\''], ""));
            assert_eq!(mended(&repaired(&line)), line);
        }
    }

    #[test]
    fn a_line_that_parses_is_decoded_if_the_next_proves_the_encoding() {
        let text = "A selection DAG: %bb.0 'a=3Db:'\nt1: i8 =3D abs t0";
        assert_eq!(repaired(text), "A selection DAG: %bb.0 'a=b:'\nt1: i8 = abs t0");
    }
}
