//! `sdag log`

mod compiler;
mod context;
mod llvmlite;

use std::path::{Path, PathBuf};

use crate::output::console::Console;
use crate::output::file::is_same_file;
use crate::output::outcome::{Outcome, Stop};
use crate::report::llc;
use compiler::Program;
pub(crate) use compiler::{Compiler, Module};
pub(crate) use llvmlite::Llvmlite;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// LLVM IR, as text or bitcode, or - for standard input
    module: PathBuf,
    /// The target [default: the module's, or else this machine's]
    #[arg(long, value_name = "T")]
    triple: Option<String>,
    #[command(flatten)]
    compiling: Compiling,
}

/// How a module is compiled, but for its triple.
#[derive(Default, PartialEq, clap::Args)]
pub(crate) struct Compiling {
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
    if is_same_file(&args.module, Path::new("-")) {
        let module = args.module.display();
        return Err(Stop::Error(format!("{module} is also the output; send that to another file")));
    }
    let module = Module::open(&args.module)?;
    let compiler = args.compiling.compiler(args.triple.as_ref(), console)?;
    console.keep_bytes();
    compiler.log(&module, console)
}

impl Compiling {
    pub(crate) fn compiler(
        &self,
        triple: Option<&String>,
        console: &mut Console,
    ) -> Outcome<Compiler> {
        let program = match self.find_llc()? {
            Some(llc) => Program::Llc(llc),
            None => {
                let llvmlite = Llvmlite::new(self.llvm)?;
                llvmlite.require(self.install, console)?;
                Program::Llvmlite(llvmlite)
            }
        };
        let target = [
            ("-mtriple", triple),
            ("-mcpu", self.cpu.as_ref()),
            ("-mattr", self.features.as_ref()),
        ];
        let target =
            target.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        let options = target.chain(self.options.iter().cloned()).collect();
        Ok(Compiler { program, options, logs_rewrites: self.rewrites })
    }

    /// The same options as words for `sdag log`, with the rewrites.
    pub(crate) fn words(&self) -> Vec<String> {
        let named = [
            ("--cpu", self.cpu.clone()),
            ("--features", self.features.clone()),
            ("--llc", self.llc.as_ref().map(|llc| llc.display().to_string())),
            ("--llvm", self.llvm.map(|llvm| llvm.to_string())),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
        let rest =
            self.options.first().map(|_| "--".into()).into_iter().chain(self.options.clone());
        named.flatten().chain(["--rewrites".into()]).chain(rest).collect()
    }

    fn find_llc(&self) -> Outcome<Option<llc::Llc>> {
        let Some(path) = &self.llc else {
            let fits = |llc: &llc::Llc| self.llvm.is_none_or(|llvm| llc.major() == Some(llvm));
            return Ok(llc::on_path(None).find(|llc| llc.has_assertions() && fits(llc)));
        };
        let name = path.display();
        match llc::Llc::ask(path.clone()) {
            Ok(llc) if llc.has_assertions() => Ok(Some(llc)),
            Ok(_) => Err(Stop::Error(format!(
                "{name} was built without assertions, so it cannot log; leave out --llc, and add --install"
            ))),
            Err(error) => Err(Stop::Error(format!("cannot run {name}: {error}"))),
        }
    }
}
