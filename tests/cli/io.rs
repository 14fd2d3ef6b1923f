use std::io::{Read, Write};

use flate2::{Compression, write::GzEncoder};

use crate::support::fixture;
use crate::{command, pipe, run, sdag};

#[test]
fn gzip_gives_the_same_as_plain_text_and_a_cut_one_is_an_error() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(fixture("logs/combines.log").as_bytes()).unwrap();
    let gzip = encoder.finish().unwrap();
    assert_eq!(pipe("print -", &gzip), sdag("print logs/combines.log"));
    assert_eq!(pipe("print", &gzip[..gzip.len() / 2]).status, 2);
}

#[test]
fn a_long_log_keeps_its_order() {
    let once = sdag("print logs/bytes.log").out;
    assert_eq!(pipe("print", once.repeat(60)).out, once.repeat(60));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("long.log");
    std::fs::write(&log, fixture("logs/bytes.log").repeat(200)).unwrap();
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
fn a_bad_line_is_pointed_at_and_the_rest_is_printed() {
    let text = "> SelectionDAG has 3 nodes:\n>   t0: ch = EntryToken\n>   t1: i8 = abs t0;\n>   t2: i8 = abs t1\n";
    snapshot!("cli_bad_line", pipe("print", text));
    assert_eq!(pipe("list", text).status, 2);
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
