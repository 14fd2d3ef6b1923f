//! One module for each command.

pub(crate) mod combine;
pub(crate) mod diff;
mod explain;
mod hint;
pub(crate) mod list;
pub(crate) mod print;
pub(crate) mod trace;
mod verify;
pub(crate) mod view;

use std::io::Write;

use clap::CommandFactory;

use crate::args::{Args, Command};
use crate::console::{Console, Outcome};

pub(crate) fn run(args: &Args, console: &mut Console) -> Outcome {
    let selectors = &args.selectors;
    match &args.command {
        Command::List(args) => list::run(args, selectors, console),
        Command::Print(args) => print::run(args, selectors, console),
        Command::Explain(file) => explain::run(file, selectors, console),
        Command::Verify(file) => verify::run(file, selectors, console),
        Command::Combine(args) => combine::run(args, selectors, console),
        Command::Diff(args) => diff::run(args, selectors, console),
        Command::Trace(args) => trace::run(args, selectors, console),
        Command::View(args) => view::run(args, selectors, console),
        Command::Completions { shell } => {
            // The generator panics on a failed write, so it never gets the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Args::command(), "sdag", &mut script);
            Ok(console.write_all(&script)?)
        }
    }
}
