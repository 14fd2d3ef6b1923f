//! The LLVM in Python's `llvmlite`, which is built with assertions and for about twenty targets.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::interrupt;
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};

/// Each major version of LLVM, and the release of llvmlite that has it. The last is the default.
const RELEASES: [(u32, &str); 3] = [(14, "0.43.0"), (20, "0.46.0"), (22, "0.50.0")];

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub(super) struct Llvmlite {
    llvm: u32,
    release: &'static str,
    folder: PathBuf,
}

impl Llvmlite {
    pub(super) fn new(llvm: Option<u32>) -> Outcome<Self> {
        let found = RELEASES.into_iter().rfind(|release| llvm.is_none_or(|llvm| llvm == release.0));
        let (llvm, release) = found.ok_or_else(|| {
            let known = RELEASES.map(|(llvm, _)| llvm.to_string()).join(", ");
            Stop::Error(format!(
                "there is no llc of that version with assertions, and --install offers LLVM {known}"
            ))
        })?;
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache
            .ok_or_else(|| Stop::Error("there is no cache folder; set XDG_CACHE_HOME".into()))?;
        Ok(Self { llvm, release, folder: cache.join("sdag").join(format!("llvmlite-{release}")) })
    }

    /// Downloads it if it is not there and `may_install`.
    pub(super) fn require(&self, may_install: bool, console: &mut Console) -> Outcome {
        let Self { llvm, release, folder } = self;
        let what = format!("llvmlite {release}, which has LLVM {llvm}, into {}", folder.display());
        if folder.is_dir() {
            return Ok(());
        } else if !may_install {
            return Err(Stop::Error(format!(
                "found no llc that was built with assertions, and only such a one can log\n  \
                 name one with --llc, or add --install to fetch {what}"
            )));
        }
        console.note(format!("sdag: fetching {what}"));
        let installed = interrupt::defer(|| self.install())?;
        installed.map_err(|error| {
            Stop::Error(format!("cannot install llvmlite with {PYTHON} -m pip: {error}"))
        })
    }

    /// The folder appears whole, or not at all.
    fn install(&self) -> std::io::Result<()> {
        let parent = self.folder.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent)?;
        let scratch = tempfile::tempdir_in(parent)?;
        let partial = scratch.path().join("llvmlite");
        let mut pip = Command::new(PYTHON);
        pip.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            "--target",
        ]);
        let output = pip
            .arg(&partial)
            .arg(format!("llvmlite=={}", self.release))
            .stdin(Stdio::null())
            .output()?;
        if !output.status.success() {
            return Err(std::io::Error::other(
                String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            ));
        }
        // Another sdag may have been quicker.
        fs::rename(partial, &self.folder)
            .or_else(|error| if self.folder.is_dir() { Ok(()) } else { Err(error) })
    }

    /// The script, which wants the module and its other arguments next.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(PYTHON);
        // -I keeps a file in the current folder from standing in for a module of Python's.
        command.args(["-I", "-c", include_str!("compile.py")]).arg(&self.folder);
        command
    }
}
