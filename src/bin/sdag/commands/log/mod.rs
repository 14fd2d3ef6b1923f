//! `sdag log`

mod llvmlite;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::options::is_standard;
use crate::output::console::Console;
use crate::output::file::is_same_file;
use crate::output::outcome::{Outcome, Stop};
use crate::process::{self, Guarded};
pub(crate) use llvmlite::Llvmlite;

const REWRITE_CHANNELS: &str =
    "isel,dagcombine,legalize-types,legalizevectorops,legalizedag,selectiondag";

/// The versions in the names of distributions' `llc-N` that are looked for, the newest first.
const NUMBERED: std::ops::RangeInclusive<u32> = 11..=30;

/// Far longer than an llc takes to give its version, even from a cold disk.
const MAX_VERSION_WAIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// LLVM IR, as text or bitcode, or - for standard input
    module: PathBuf,
    /// The target [default: the module's, or else this machine's]
    #[arg(long, value_name = "T")]
    triple: Option<String>,
    /// The CPU
    #[arg(long, value_name = "C")]
    cpu: Option<String>,
    /// Features, such as +avx2,-fma
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    features: Option<String>,
    /// Also log the rewrites between dumps, for `sdag trace` and for hangs
    #[arg(long)]
    rewrites: bool,
    /// An llc that was built with assertions
    #[arg(long, value_name = "PATH", conflicts_with = "llvm")]
    llc: Option<PathBuf>,
    /// The major version of LLVM
    #[arg(long, value_name = "N")]
    llvm: Option<u32>,
    /// If no llc has assertions, fetch llvmlite with pip into the cache folder
    #[arg(long)]
    install: bool,
    /// More options for llc
    #[arg(last = true, value_name = "LLC_OPTION")]
    options: Vec<String>,
}

pub(crate) fn run(args: &Args, console: &mut Console) -> Outcome {
    let module = args.module.display();
    let cannot_read = |error| Stop::Error(format!("cannot read {module}: {error}"));
    if is_same_file(&args.module, Path::new("-")) {
        return Err(Stop::Error(format!("{module} is also the output; send that to another file")));
    }
    let (path, input) = if is_standard(&args.module) {
        (args.module.clone(), process::saved_input().map_err(cannot_read)?.into())
    } else {
        std::fs::File::open(&args.module).map_err(cannot_read)?;
        // A name that starts with `-` must not be taken for an option.
        (Path::new(".").join(&args.module), Stdio::inherit())
    };
    let mut command = match find_llc(args)? {
        Some(llc) => {
            let mut command = Command::new(llc);
            command.args(["-o", if cfg!(windows) { "NUL" } else { "/dev/null" }]);
            command
        }
        None => {
            let llvmlite = Llvmlite::new(args.llvm)?;
            llvmlite.require(args.install, console)?;
            llvmlite.command()
        }
    };
    let target = [("-mtriple", &args.triple), ("-mcpu", &args.cpu), ("-mattr", &args.features)];
    let target =
        target.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
    let channels = if args.rewrites { REWRITE_CHANNELS } else { "isel" };
    command.arg(path).args(target).arg(format!("-debug-only={channels}")).args(&args.options);
    relay(command.stdin(input), console)
}

/// Copies the compiler's standard error, which is the log, to our standard output.
fn relay(command: &mut Command, console: &mut Console) -> Outcome {
    let program = command.get_program().to_string_lossy().into_owned();
    let cannot_run = |error| Stop::Error(format!("cannot run {program}: {error}"));
    let refusal = tempfile::tempfile().map_err(cannot_run)?;
    command.stdout(refusal.try_clone().map_err(cannot_run)?).stderr(Stdio::piped());
    let mut running = Guarded::spawn(command).map_err(cannot_run)?;
    let child = &mut running.child;
    let mut log = child.stderr.take().map(io::BufReader::new);
    let (mut line, mut last_lines) = (Vec::new(), std::collections::VecDeque::new());
    while let Some(log) = &mut log
        && io::BufRead::read_until(log, b'\n', &mut line)? > 0
    {
        // What a compiler that hangs has said so far must not stay in our buffer.
        console.write_exactly(&line)?;
        if log.buffer().is_empty() {
            console.flush()?;
        }
        /// An error in the IR takes this many lines.
        const SHOWN_LINES: usize = 4;
        last_lines.push_back(std::mem::take(&mut line));
        last_lines.drain(..last_lines.len().saturating_sub(SHOWN_LINES));
    }
    let status = child.wait()?;
    if status.success() {
        return Ok(());
    }
    let refusal = process::both_ends(&refusal).map_err(cannot_run)?;
    if !refusal.is_empty() {
        return Err(Stop::Error(refusal.trim_end().into()));
    }
    let last: String = last_lines
        .iter()
        .map(|line| format!("\n  {}", String::from_utf8_lossy(line).trim_end()))
        .collect();
    Err(Stop::Error(format!(
        "LLVM failed ({status}); `sdag explain` reads the log, which ends:{last}"
    )))
}

fn find_llc(args: &Args) -> Outcome<Option<PathBuf>> {
    let version_of = |llc: &Path| {
        process::run(Command::new(llc).arg("--version"), MAX_VERSION_WAIT).map(|run| run.output)
    };
    if let Some(llc) = &args.llc {
        let name = llc.display();
        let version =
            version_of(llc).map_err(|error| Stop::Error(format!("cannot run {name}: {error}")))?;
        return match version.contains("with assertions") {
            true => Ok(Some(llc.clone())),
            false => Err(Stop::Error(format!(
                "{name} was built without assertions, so it cannot log; leave out --llc, and add --install"
            ))),
        };
    }
    let fits = |version: String| {
        version.contains("with assertions")
            && args.llvm.is_none_or(|llvm| version.contains(&format!("version {llvm}.")))
    };
    Ok(llc_names().map(PathBuf::from).find(|llc| version_of(llc).is_ok_and(fits)))
}

/// What an llc on the path can be called.
pub(crate) fn llc_names() -> impl Iterator<Item = String> {
    ["llc".into()].into_iter().chain(NUMBERED.rev().map(|number| format!("llc-{number}")))
}
