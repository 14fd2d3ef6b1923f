//! `sdag`: read, slice, compare, trace and draw LLVM's SelectionDAG dumps.
//!
//! It uses the library's public API only.

mod args;
mod commands;
mod console;
mod input;
mod json;
mod names;
mod pipeline;
mod select;

use std::process::ExitCode;

use clap::Parser;

use args::Args;
use console::Console;

fn main() -> ExitCode {
    let args = Args::parse();
    let mut console = Console::new(args.color);
    let result = commands::run(&args, &mut console);
    console.finish(result)
}
