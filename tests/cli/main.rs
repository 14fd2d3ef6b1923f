//! Tests of `sdag`, run as a user runs it.
#![allow(clippy::unwrap_used, clippy::missing_assert_message)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod check;
mod compare;
mod explain;
mod find;
mod io;
mod locations;
mod log;
mod manual;
mod mirror;
mod native;
mod print;
mod rerun;
mod view;

use std::io::Write;
use std::process::{Command, Stdio};

/// `sdag` with these arguments, in the fixtures' folder.
fn command(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sdag"));
    command.args(args.split_whitespace()).current_dir(support::fixture_path(""));
    command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug, PartialEq)]
struct Run {
    status: i32,
    out: String,
    err: String,
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.status, self.out, self.err)
    }
}

fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // A command that fails early does not read its input.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn pipe(args: &str, input: impl AsRef<[u8]>) -> Run {
    run(&mut command(args), input)
}

fn sdag(args: &str) -> Run {
    pipe(args, "")
}

/// What a command that must succeed prints, which is not nothing.
#[track_caller]
fn output(args: &str, input: impl AsRef<[u8]>) -> String {
    let run = pipe(args, input);
    assert!(run.status == 0 && !run.out.is_empty(), "{run}");
    run.out
}

/// Each command with what it does, for one snapshot.
fn transcript(commands: &[&str]) -> String {
    commands.iter().map(|args| format!("$ sdag {args}\n{}\n", sdag(args))).collect()
}
