//! Each kind of damage that a paste suffers, done to every sample. The result must not change.

use selection_dag::*;

use crate::read;
use crate::support::{fixture, samples};

fn meaning(dump: &Dump) -> String {
    let title = dump.title().map(ToString::to_string);
    format!(
        "{title:?} {:?} {:?}\n{}",
        dump.function(),
        dump.diagnostics(),
        dump.dag().display().as_read()
    )
}

/// Single DAGs.
fn pastes() -> Vec<String> {
    let logs = samples("logs").into_iter().flat_map(|(_, log)| read(log).into_iter().step_by(3));
    let dumps =
        logs.map(|dump| format!("{}\n{}", dump.title().unwrap(), dump.dag().display().as_read()));
    let pasted = [
        "constructed-2015-t-multiple-use",
        "constructed-3.7-block",
        "julia-flags-inlined-at",
        "verbose-14",
    ];
    let paths = "Cannot select: t3: i8 = abs t2, C:\\new dir\\test\\nodes.rs:2:1\n  t2: i8 = abs t1, C:\\new dir\\t1.rs:4:7\nIn function: f\n";
    let others = samples("crashes")
        .into_iter()
        .map(|it| it.1)
        .chain(pasted.map(|it| fixture(&format!("pasted/{it}.txt"))));
    dumps.chain(others).chain([paths.into()]).collect()
}

/// Whether a paste has text in which each space and newline is the program's own.
fn has_raw_text(paste: &str) -> bool {
    ["inlineasm", "INLINEASM", "DbgVal", "odd: name"].iter().any(|raw| paste.contains(raw))
}

#[track_caller]
fn check<T: AsRef<[u8]>>(damage: impl Fn(&str) -> T) {
    check_by(pastes(), meaning, damage);
}

/// For damage that loses what raw text had, so that nothing could undo it there.
#[track_caller]
fn check_lossy<T: AsRef<[u8]>>(damage: impl Fn(&str) -> T) {
    check_by(pastes().into_iter().filter(|paste| !has_raw_text(paste)), meaning, damage);
}

/// Where a wrap falls inside a name or a path, the text cannot always show if a space was there.
#[track_caller]
fn check_wrap(damage: impl Fn(&str) -> String) {
    let opcodes = |dump: &Dump| dump.dag().nodes().map(Node::name).collect::<Vec<_>>().join(",");
    let pastes = pastes().into_iter().filter(|paste| !has_raw_text(paste));
    check_by(pastes, |dump| meaning(dump).replace(' ', "") + &opcodes(dump), damage);
}

#[track_caller]
fn check_by<T: AsRef<[u8]>>(
    pastes: impl IntoIterator<Item = String>,
    meaning: impl Fn(&Dump) -> String,
    damage: impl Fn(&str) -> T,
) {
    for clean in pastes {
        let damaged = damage(&clean);
        let [expected, found] = [clean.as_bytes(), damaged.as_ref()]
            .map(|text| read(text).iter().map(&meaning).collect::<String>());
        let difference =
            found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
        assert!(
            found == expected,
            "{difference:#?} in\n{}",
            String::from_utf8_lossy(damaged.as_ref())
        );
    }
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

#[test]
fn line_ends_and_encodings() {
    check(|text| text.replace('\n', "\r\n"));
    check(|text| text.replace('\n', "\r"));
    check(|text| text.replace('\n', "\r") + "\n");
    check(|text| text.replace('\n', "\r\r\n"));
    check(|text| text.trim_end().to_owned());
    check(|text| format!("\u{feff}{text}"));
    for mark in ["\u{feff}", ""] {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            check(|text| {
                format!("{mark}{text}\u{1f600}")
                    .replace('\n', "\r\n")
                    .encode_utf16()
                    .flat_map(bytes)
                    .collect::<Vec<_>>()
            });
        }
    }
}

#[test]
fn stray_bytes() {
    check(|text| [b"caf\xe9 \xff\n", text.as_bytes(), b"\xc3"].concat());
    check_lossy(|text| {
        text.lines().flat_map(|line| [line.as_bytes(), b"\xff\n"].concat()).collect::<Vec<_>>()
    });
    check_lossy(|text| {
        text.lines().flat_map(|line| [b"\x80", line.as_bytes(), b"\n"].concat()).collect::<Vec<_>>()
    });
}

#[test]
fn spacing() {
    check_lossy(|text| each_line(text, |_, line| line.trim_start().into()));
    check_lossy(|text| {
        each_line(text, |number, line| " ".repeat(number * 7 % 5) + line.trim_start())
    });
    check_lossy(|text| each_line(text, |_, line| format!("{line} \t ")));
    check_lossy(|text| text.replace("  ", "\t"));
    check_lossy(|text| text.replace(" = ", "\t=\t"));
    check(|text| text.replace(' ', "\u{a0}"));
    check(|text| text.replace('\n', "\n\n"));
    check_lossy(|text| text.replace("\n\n", "\n").replace("\n\n", "\n"));
}

const PREFIXES: [fn(usize) -> String; 13] = [
    |_| "> ".into(),
    |_| ">> > ".into(),
    |_| "// ".into(),
    |_| "# ".into(),
    |_| "+".into(),
    |line| if line == 0 { "; CHECK: " } else { "; CHECK-NEXT: " }.into(),
    |_| "12>".into(),
    |line| format!("2025-06-03T09:14:{:02}.{line:07}Z ", line % 60),
    |line| format!("Mar 02 11:20:{:02} host app[1234]: ", line % 60),
    |line| format!("[{line:5}.120] [worker 3] "),
    |_| "(Runner pid=812) ".into(),
    |_| "  cargo:warning=".into(),
    |line| format!("E0302 11:20:41.{line:06} 0x7f3a compile.cc:88] "),
];

#[test]
fn a_prefix_on_every_line() {
    let double_spaced = |text: &str, prefix: fn(usize) -> String| {
        let text = text.replace('\n', "\n\n");
        each_line(&text, |number, line| (prefix(number) + line).trim_end().into())
    };
    for prefix in PREFIXES {
        check(|text| each_line(text, |number, line| prefix(number) + line));
        check(|text| double_spaced(text, prefix));
    }
    let diff_mark = |line: usize| ["+", "-", " "][line % 3].to_owned();
    check_lossy(|text| each_line(text, |number, line| diff_mark(number) + line));
    check_lossy(|text| double_spaced(text, diff_mark));
}

#[test]
fn a_prefix_on_the_first_line_and_prose_around() {
    check(|text| format!("It says:\n\n```text\n{text}```\n\nAny idea what t5: means?\n"));
    check(|text| {
        format!(
            "a.c:1:2: fatal error: error in backend: {text}Stack dump:\n0.\tProgram arguments: cc a.c:1\n"
        )
    });
    check(|text| format!("{}\nAborted\n", text.trim_end()));
    for [open, close] in [["```", "```"], ["`", "`"], ["<pre>", "</pre>"]] {
        check(|text| format!("{open}{}{close}\n", text.trim_end()));
    }
}

fn wrap_words(line: &str, width: usize) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for (position, word) in line.split(' ').enumerate() {
        let breaks = position > 0 && !word.is_empty() && column + 1 + word.len() > width;
        text += if breaks {
            "\n"
        } else if position > 0 {
            " "
        } else {
            ""
        };
        column = if breaks { 0 } else { column + usize::from(position > 0) } + word.len();
        text += word;
    }
    text
}

fn wrap_columns(line: &str, width: usize) -> String {
    line.as_bytes()
        .chunks(width)
        .map(|piece| str::from_utf8(piece).unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn hard_wraps_between_words() {
    for width in [50, 60, 72, 76, 80, 100] {
        check_wrap(|text| each_line(text, |_, line| wrap_words(line, width)));
        check_wrap(|text| {
            each_line(&each_line(text, |_, line| wrap_words(line, width)), |_, line| {
                format!("> {line}")
            })
        });
        check_wrap(|text| {
            each_line(text, |_, line| wrap_words(line, width).replace('\n', "\n      "))
        });
        check_wrap(|text| each_line(text, |_, line| wrap_words(line, width)).replace('\n', "\n\n"));
    }
}

#[test]
fn hard_wraps_at_a_column() {
    for width in [60, 72, 79, 80, 100, 120] {
        check_wrap(|text| each_line(text, |_, line| wrap_columns(line, width)));
        check_wrap(|text| {
            each_line(text, |number, line| wrap_columns(&(PREFIXES[7](number) + line), width + 29))
        });
    }
}

#[test]
fn a_wrap_inside_a_usual_name_is_undone_exactly() {
    let line = "t15: ch = br_cc t9, GlobalAddress:i64<ptr @table> 0, BasicBlock:ch<common.ret 0x55ec78ef50e8>, src/a.c:3:7";
    for width in [30, 40, 60, 72, 80, 100] {
        for wrapped in [wrap_columns(line, width), wrap_words(line, width)] {
            assert_eq!(
                read(&wrapped)[0].dag().display().as_read().to_string().trim_end(),
                line,
                "{wrapped}"
            );
        }
    }
}

#[test]
fn colour_codes() {
    for escape in
        ["\x1b", "<U+001B>", "^[", "\\x1b", "\\033", "\\u001b", "#033", "\u{241b}", "?", ""]
    {
        check(|text| {
            let paint = |dump: &Dump| dump.dag().display().as_read().color(true).to_string();
            let dump = &read(text)[0];
            let colored = paint(dump)
                .replace("\x1b[", "\x1b[0;")
                .replace("[0;0m", "[0m")
                .replace('\x1b', escape);
            text.replace(&dump.dag().display().as_read().to_string(), &colored)
        });
    }
}

#[test]
fn quoted_printable() {
    let encode = |_, line: &str| {
        let (mut text, mut column) = (String::new(), 0);
        for piece in line.chars().map(|c| if c == '=' { "=3D".into() } else { c.to_string() }) {
            if column + piece.len() > 73 {
                (text, column) = (text + "=\n", 0);
            }
            (text, column) = (text + &piece, column + piece.len());
        }
        text
    };
    check(|text| each_line(text, encode));
    check(|text| {
        each_line(&each_line(text, |_, line| format!("> {line}")), encode).replace('\n', "\r\n")
    });
}

#[test]
fn escapes_in_a_quoted_string() {
    check(|text| format!("Exception({text:?}) at main\n"));
    check(|text| format!("{{\"level\": \"error\", \"message\": {:?}}}\n", text.trim_end()));
    check(|text| format!("{:?}", format!("{text}clang: error: failed\n")));
    check(|text| format!("{:?}", each_line(text, |_, line| format!("[rank0]: {line}"))));
    check(|text| {
        each_line(text, |_, line| {
            format!("{{\"log\":{:?},\"stream\":\"stderr\"}}", format!("{line}\n"))
        })
    });
    check(|text| text.replace('\n', "#012"));
    check(|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
}

#[test]
fn an_elision_makes_a_partial_graph_without_warnings() {
    for dots in
        ["...", "[...]", "  <snip>", "\u{2026}", "... 12 more lines ...", "\n[snip 40 lines]\n"]
    {
        let [dump] = &read(format!(
            "SelectionDAG has 90 nodes:\n  t2: i8 = abs t1\n{dots}\n  t80: i8 = abs t79\n"
        ))[..] else {
            panic!("{dots}")
        };
        assert_eq!(
            (dump.diagnostics(), dump.dag().nodes().filter(|it| it.is_shown()).count()),
            (&[][..], 2)
        );
    }
}

#[test]
fn a_wrap_can_fall_between_the_words_of_an_error() {
    let dumps = read(
        "09:14 error: Cannot\n09:14 select: t4: i8 = abs t1\n09:14 In\n09:15 function: main\n",
    );
    assert_eq!((dumps[0].kind(), dumps[0].function()), (DumpKind::CannotSelect, Some("main")));
}

#[test]
fn a_line_that_is_elided_keeps_what_is_whole_of_it() {
    let dump =
        &read("Cannot select: t12: v4i32 = BUILD_VECTOR t10, t10, ...\n  t10: i32 = abs t2\n")[0];
    assert_eq!(
        dump.dag().display_node(dump.dag().root()).to_string(),
        "t12: v4i32 = BUILD_VECTOR t10, t10"
    );
    assert!(matches!(dump.diagnostics(), [warning] if !warning.is_error()));
}

#[test]
fn no_other_node_takes_the_place_of_a_failed_one_that_cannot_be_read() {
    let dump = &read("Cannot select: t12: i32 = abs t10 t10\n  t10: i32 = abs t2\n")[0];
    let root = dump.dag().at(dump.dag().root());
    assert_eq!((root.label(), root.is_shown()), (Some(Label::Number(12)), false));
}

#[test]
fn two_crashes_that_are_interleaved_get_a_warning() {
    let dumps = read(
        "[0] Cannot select: t2: i8 = abs t1\n[1] Cannot select: t4: i8 = abs t3\n[0] t1: i8 = abs t0\n",
    );
    assert!(dumps[1].diagnostics()[0].message().contains("does not use t1"));
}

#[test]
fn unannounced_dags_end_at_a_prompt_or_a_second_root() {
    assert_eq!(read("t5: i8 = abs t2\n(lldb) p N->dump()\nt2: i8 = abs t1\n").len(), 2);
    assert_eq!(
        read("t5: i8 = abs t2\n  t2: i8 = abs t1\n\nt9: i8 = abs t8\n  t8: i8 = abs t7\n").len(),
        2
    );
}

#[test]
fn quoted_printable_can_start_after_a_clean_dump() {
    let dumps = read(fixture("text/quoted-printable-after-dump.txt"));
    let found: Vec<_> = dumps.iter().map(|it| (it.function(), it.diagnostics().len())).collect();
    assert_eq!(found, [(Some("f"), 0), (Some("g"), 0)]);
}

#[test]
fn a_line_may_have_any_number_of_soft_breaks() {
    let text = format!("t2: ch =3D TokenFactor t1{}\n", "=\n, t1".repeat(300_000));
    let dag = read(text).remove(0).into_dag();
    assert_eq!(dag.at(dag.root()).operands().len(), 300_001);
}

#[test]
fn lines_that_carriage_returns_end_are_counted() {
    let log = fixture("logs/bytes.log");
    let lines = |text: &str| read(text).iter().map(Dump::line).collect::<Vec<_>>();
    assert!(lines(&log).len() > 5);
    assert_eq!(lines(&log.replace('\n', "\r")), lines(&log));
}

#[test]
fn a_soft_break_in_a_title_is_undone_under_windows_line_ends() {
    let text = "Initial selection DAG: %bb.2 'f:lo=\r\nop'\r\nSelectionDAG has 1 nodes:\r\n  t0: ch =3D EntryToken\r\n";
    assert_eq!(read(text)[0].title().unwrap().block_name(), Some("loop"));
}

#[test]
fn a_last_debug_value_with_no_line_end_is_kept() {
    let text = "SelectionDAG has 1 nodes:\n  t0: ch,glue = EntryToken # D:0\n\nSDDbgValues:\n \
        DbgVal(Order=1)(CONST):\"i\"!DIExpression(DW_OP_minus)\n\n DbgVal(Order=2)(CONST):\"last\"";
    assert!(meaning(&read(text)[0]).contains("\"last\""));
}
