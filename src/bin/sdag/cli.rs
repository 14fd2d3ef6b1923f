//! The command line.

use std::io::{self, IsTerminal, Write};

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{
    check, combine, diff, eval, explain, find, list, log, print, trace, verify, view,
};
use crate::options::{File, Selectors};
use crate::output::console::Console;
use crate::output::outcome::Outcome;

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
  cargo build 2>&1 | sdag explain       what a crash of the code generator means
  sdag log bug.ll > isel.log            a log, from LLVM IR
  sdag check bug.ll                     which rewrite made the code wrong
  sdag list isel.log                    the DAGs in a log
  sdag diff isel.log --function main    what each phase changed
  sdag view isel.log -o isel.html       all of it, to click through

Exit status: 0 done; 1 no DAG matched, or there are differences or faults; 2 an error;
3 `check` found no difference, but left something unchecked."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour. `auto` follows the terminal, NO_COLOR and CLICOLOR_FORCE
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    selectors: Selectors,
}

impl Cli {
    /// Parses the arguments, and settles the colour of all output, that of help and usage too.
    pub(crate) fn from_environment() -> Self {
        let (color, global) = match requested_color() {
            ColorChoice::Always => (ColorChoice::Always, anstream::ColorChoice::Always),
            ColorChoice::Never => (ColorChoice::Never, anstream::ColorChoice::Never),
            // anstream takes any value of this variable for a yes.
            _ if std::env::var_os("CLICOLOR_FORCE").is_some_and(|value| value == "0")
                && !(io::stdout().is_terminal() && io::stderr().is_terminal()) =>
            {
                (ColorChoice::Never, anstream::ColorChoice::Never)
            }
            ColorChoice::Auto => (ColorChoice::Auto, anstream::ColorChoice::Auto),
        };
        global.write_global();
        let matches = Self::command().color(color).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn run(&self, console: &mut Console) -> Outcome {
        let selectors = &self.selectors;
        match &self.command {
            Command::List(args) => list::run(args, selectors, console),
            Command::Print(args) => print::run(args, selectors, console),
            Command::Explain(args) => explain::run(args, selectors, console),
            Command::Log(args) => log::run(args, console),
            Command::Find(args) => find::run(args, selectors, console),
            Command::Verify(file) => verify::run(file, selectors, console),
            Command::Eval(args) => eval::run(args, selectors, console),
            Command::Check(args) => check::run(args, selectors, console),
            Command::Combine(args) => combine::run(args, selectors, console),
            Command::Diff(args) => diff::run(args, selectors, console),
            Command::Trace(args) => trace::run(args, selectors, console),
            Command::View(args) => view::run(args, selectors, console),
            Command::Completions { shell } => {
                // The generator panics on a failed write, so it never gets the pipe itself.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Self::command(), "sdag", &mut script);
                Ok(console.write_all(&script)?)
            }
        }
    }
}

/// The value of `--color`, which is needed before the arguments are known to be right.
fn requested_color() -> ColorChoice {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let own: Vec<String> = words.take_while(|word| word != "--" && word != "--run").collect();
    let mut parts = own.iter().flat_map(|word| word.splitn(2, '='));
    let value = parts.by_ref().find(|part| *part == "--color").and_then(|_| parts.next());
    value.and_then(|value| value.parse().ok()).unwrap_or(ColorChoice::Auto)
}

#[derive(Subcommand)]
enum Command {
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
    /// Explain a failure of the code generator, or a dump's notation. With --run, look for a fix
    #[command(after_help = "\
Examples:
  sdag explain crash.txt
  sdag explain isel.log --index 3 --node t7
  cargo build 2>&1 | sdag explain
  sdag explain --run clang -O2 -c bug.c
  sdag explain --report bug --run clang -O2 -c bug.c")]
    Explain(explain::Args),
    /// Compile LLVM IR and write its log, even on a machine with no LLVM
    #[command(after_help = "\
Examples:
  sdag log bug.ll --install > isel.log
  sdag log bug.ll --triple riscv64 --features +v --rewrites | sdag view -o isel.html")]
    Log(log::Args),
    /// Find each place where a shape of nodes occurs
    #[command(after_help = "\
Examples:
  sdag find '(and (srl _, Constant), 255)' isel.log --phase initial
  sdag find '(xor:i64 $x, (sra $x, 63))' isel.log --count
  sdag find '(store _, bswap, ...)' isel.log")]
    Find(find::Args),
    /// Check the structure and the types of DAGs
    #[command(after_help = "Example:\n  sdag verify isel.log")]
    Verify(File),
    /// Print DAGs with the value of each node, for inputs that are given or drawn
    #[command(after_help = "\
Examples:
  sdag eval isel.log --function main --phase initial --set %0=0x2a --set %1=1,2,3,4
  sdag eval isel.log --index 3 --seed 7 --format json")]
    Eval(eval::Args),
    /// Find the phase and the rewrite that changed what a block computes
    #[command(after_help = "\
Examples:
  sdag check bug.ll --install --report bug
  sdag check isel.log --triple aarch64-linux-gnu --function main --set %0=0x2a

Exit status: 0 every pair of dumps was compared in full, and none differs; 1 a pair differs;
2 an error, or nothing to check; 3 none differs, but something was left unchecked.")]
    Check(check::Args),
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
    #[command(
        after_help = "Examples:\n  sdag view isel.log --function main -o main.html\n  sdag view isel.log --check -o fault.html"
    )]
    View(view::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(sdag completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
