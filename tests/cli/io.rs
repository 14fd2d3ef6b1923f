use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};

use flate2::{Compression, write::GzEncoder};

use crate::support::fixture;
use crate::{command, output, pipe, run, sdag};

#[test]
fn gzip_gives_the_same_as_plain_text_and_a_cut_one_is_an_error() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(fixture("logs/combines.log").as_bytes()).unwrap();
    let gzip = encoder.finish().unwrap();
    let plain = output("print logs/combines.log", "");
    assert_eq!(output("print -", &gzip), plain);
    assert_eq!(output("print -", [&gzip[..], &[0; 512], &gzip, &[0; 9]].concat()), plain.repeat(2));
    assert_eq!(pipe("print", &gzip[..gzip.len() / 2]).status, 2);
}

#[test]
fn a_long_log_keeps_its_order() {
    let dump = |number| format!("SelectionDAG has 1 nodes:\n  t1: i32 = Constant<{number}>\n\n\n");
    let log: String = (0..20_000).map(dump).collect();
    assert!(output("print", &log) == log);
}

#[test]
fn each_dag_is_shown_as_it_arrives() {
    for (name, last_line) in [("print", "  t1: i32 = Constant<7>"), ("list", "dump")] {
        let mut child = command(name).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        for _ in 0..2 {
            let dump = b"SelectionDAG has 1 nodes:\n  t1: i32 = Constant<7>\n\n\n";
            child.stdin.as_mut().unwrap().write_all(dump).unwrap();
            // The input is still open, so output that was held back would never come.
            assert!(lines.any(|line| line.contains(last_line)));
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn output_that_is_appended_to_the_input_is_refused() {
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "t1: i8 = abs t0\n").unwrap();
    let appending = || File::options().append(true).open(&log).unwrap();
    let by_name = command("print").arg(log.path()).stdout(appending()).output();
    let by_stream = command("list").stdin(File::open(&log).unwrap()).stdout(appending()).output();
    for run in [by_name.unwrap(), by_stream.unwrap()] {
        assert_eq!(run.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&run.stderr).contains("is also the output"));
    }
    assert_eq!(fs::read_to_string(&log).unwrap(), "t1: i8 = abs t0\n");
}

#[test]
fn escape_codes_in_assembly_are_kept_and_compared() {
    let dump = |code| {
        format!("t2: ch = inlineasm t0, TargetExternalSymbol:i64'\x1b[{code}m', MDNode:ch<null>\n")
    };
    assert_eq!(output("print", dump(31)), dump(31));
    let other = tempfile::NamedTempFile::new().unwrap();
    fs::write(&other, dump(32)).unwrap();
    let diff = run(command("diff --color always -").arg(other.path()), dump(31));
    assert!(diff.out.contains("'\u{241b}[31m'") && diff.out.contains("'\u{241b}[32m'"), "{diff}");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("long.log");
    fs::write(&log, fixture("logs/bytes.log").repeat(200)).unwrap();
    for name in ["print", "list"] {
        let mut child = command(name).arg(&log).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn colour_can_be_forced_and_no_color_wins_over_the_environment() {
    let has_color = |args: &str, variables: &[&str]| {
        run(command(args).envs(variables.iter().map(|name| (name, "1"))), "t1: i8 = abs t0")
            .out
            .contains('\x1b')
    };
    assert!(!has_color("print", &[]));
    assert!(has_color("print", &["CLICOLOR_FORCE"]) && has_color("print --color always", &[]));
    assert!(!has_color("print", &["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn colour_is_off_in_all_output_when_it_is_asked_to_be() {
    for args in ["print", "--help", "print --no-such-option"] {
        let has_color = |option: &str, force: &str| {
            let mut command = command(&format!("{option} {args}"));
            run(command.env("CLICOLOR_FORCE", force), "t1: i8 = abs t0 t0")
                .to_string()
                .contains('\x1b')
        };
        assert!(has_color("", "1"), "{args}");
        assert!(!has_color("", "0") && !has_color("--color never", "1"), "{args}");
    }
}

#[test]
fn a_bad_line_is_pointed_at_and_the_rest_is_printed() {
    let text = "> SelectionDAG has 3 nodes:\n>   t0: ch = EntryToken\n>   t1: i8 = abs t0;\n>   t2: i8 = abs t1\n";
    snapshot!("cli_bad_line", pipe("print", text));
    assert_eq!(pipe("list", text).status, 2);
}

#[test]
fn wide_characters_do_not_move_the_caret_or_the_columns() {
    let run = pipe("print", "t1: i8 = a S:i8'\u{65e5}\u{672c}', ?\n");
    let lines = format!("1 | t1: i8 = a S:i8'\u{65e5}\u{672c}', ?\n  | {}^\n", " ".repeat(23));
    assert!(run.err.ends_with(&lines), "{run}");

    let list = |name: &str| {
        pipe("list", format!("Initial selection DAG: %bb.0 '{name}:b'\nt1: i8 = abs t0\n")).out
    };
    assert_eq!(list("\u{65e5}\u{672c}"), list("wide").replace("wide", "\u{65e5}\u{672c}"));
}

#[test]
fn a_problem_far_along_a_line_shows_only_its_surroundings() {
    let run = pipe("print", format!("t1: i8 = a {}?, t0\n", "t0, ".repeat(100_000)));
    assert!(run.err.contains("<stdin>:1:400012") && run.err.len() < 500, "{}", run.err.len());
}

#[test]
fn missing_and_empty_input() {
    let missing = sdag("print no-such.log");
    assert!(
        missing.status == 2 && missing.err.starts_with("sdag: error: cannot read no-such.log: "),
        "{missing}"
    );
    assert_eq!(sdag("print logs").status, 2);
    for name in
        ["list", "print", "explain", "verify", "combine", "diff", "trace --node t1", "view -o -"]
    {
        let empty = sdag(name);
        assert!(empty.status == 1 && empty.err.contains("looked for"), "{name}: {empty}");
    }
}

#[test]
fn control_characters_of_the_input_are_not_passed_on() {
    let text = "Cannot select: t1: i8 = abs t0, a\x08.c:1\nIn function: f\x07\u{9b}2J\x1b]0;title\x07\x1bc\n";
    for args in [
        "list",
        "explain",
        "list --function g",
        "print --format svg",
        "print --format dot",
        "view -o -",
    ] {
        let run = pipe(args, text).to_string();
        assert!(!run.contains(|c: char| c.is_control() && c != '\n'), "{args}: {run:?}");
    }
}

#[test]
fn help_has_examples_and_completions_exist() {
    for name in [
        "",
        "list",
        "print",
        "explain",
        "verify",
        "combine",
        "diff",
        "trace",
        "view",
        "completions",
    ] {
        assert!(sdag(&format!("{name} --help")).out.contains("Example"), "{name}");
    }
    assert!(sdag("completions bash").out.contains("--ignore-locations"));
}
