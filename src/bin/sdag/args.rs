//! The command line.

use std::path::PathBuf;

use clap::{ColorChoice, Parser, Subcommand};

use crate::commands::{combine, diff, list, print, trace, view};
use crate::select::Selectors;

/// Read, slice, compare, trace and draw LLVM's SelectionDAG dumps.
///
/// FILE is a -debug-only=isel log, a "Cannot select" crash, or either as pasted into a mail or a
/// CI log. It may be gzipped. Without FILE, or with -, standard input is read.
#[derive(Parser)]
#[command(
    name = "sdag",
    version,
    after_help = "\
Examples:
  cargo build 2>&1 | sdag explain       what a \"Cannot select\" crash means
  sdag list isel.log                    the DAGs in a log
  sdag diff isel.log --function main    what each phase changed
  sdag view isel.log -o isel.html       all of it, to click through

Exit status: 0 done; 1 no DAG matched, or there are differences or faults; 2 an error."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// When to use colour. `auto` follows the terminal and NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(crate) color: ColorChoice,
    #[command(flatten)]
    pub(crate) selectors: Selectors,
}

#[derive(clap::Args)]
pub(crate) struct File {
    /// The log or the paste
    #[arg(value_name = "FILE", default_value = "-")]
    pub(crate) path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum TextOrJson {
    Text,
    Json,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List each DAG's index, function, block, phase and node count
    #[command(after_help = "Examples:\n  sdag list isel.log\n  sdag list isel.log --opcode bswap")]
    List(list::Args),
    /// Print DAGs or slices of them as text, JSON or pictures
    #[command(after_help = "\
Examples:
  sdag print isel.log --function main --phase selected
  sdag print isel.log --index 3 --node t17 --depth 2
  sdag print isel.log --opcode load --depth 0
  sdag print crash.txt --format svg > crash.svg")]
    Print(print::Args),
    /// Explain a "Cannot select" crash, or a combiner that hangs
    #[command(after_help = "Examples:\n  sdag explain crash.txt\n  llc bug.ll 2>&1 | sdag explain")]
    Explain(File),
    /// Check the structure and the types of DAGs
    #[command(after_help = "Example:\n  sdag verify isel.log")]
    Verify(File),
    /// Merge narrow loads into wide ones, and print the result
    #[command(after_help = "Example:\n  sdag combine isel.log --phase initial --why")]
    Combine(combine::Args),
    /// Compare two logs by structure, or each phase of one log with the phase before
    #[command(after_help = "\
Examples:
  sdag diff good.log bad.log --summary
  sdag diff good.log bad.log --function main --ignore-locations
  sdag diff isel.log --function main")]
    Diff(diff::Args),
    /// Show where a node came from and what it became
    #[command(after_help = "Example:\n  sdag trace isel.log --function main --block 0 --node t30")]
    Trace(trace::Args),
    /// Write one offline web page that draws every selected DAG
    #[command(after_help = "Example:\n  sdag view isel.log --function main -o main.html")]
    View(view::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(sdag completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
