//! `sdag`: read, slice, compare, trace and draw LLVM's SelectionDAG dumps.
//!
//! `cli` names the commands. Each command uses `options`, `input`, `output` and `report`, and nothing
//! points back. All of it uses the library's public API only.

mod cli;
mod commands;
mod input;
mod interrupt;
mod options;
mod output;
mod process;
mod report;
mod sandbox;

use std::process::ExitCode;

use output::console::Console;

fn main() -> ExitCode {
    let cli = cli::Cli::from_environment();
    let mut console = Console::new();
    let outcome = cli.run(&mut console);
    console.finish(outcome)
}
