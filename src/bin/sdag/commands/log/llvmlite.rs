//! The LLVM in Python's `llvmlite`, which is built with assertions and for about twenty targets.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, fs, io};

use serde::{Deserialize, Serialize};

use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::{interrupt, process};

struct Release {
    llvm: u32,
    version: &'static str,
    /// The versions of Python that it has wheels for.
    pythons: &'static str,
}

/// The last is the default.
const RELEASES: [Release; 3] = [
    Release { llvm: 14, version: "0.43.0", pythons: "3.9 to 3.12" },
    Release { llvm: 20, version: "0.46.0", pythons: "3.10 to 3.14" },
    Release { llvm: 22, version: "0.50.0", pythons: "3.10 to 3.15" },
];

/// Enough to fetch 60 MB over a slow line.
const MAX_INSTALL: Duration = Duration::from_secs(3600);

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Llvmlite {
    pub(super) llvm: u32,
    release: String,
    folder: PathBuf,
}

impl fmt::Display for Llvmlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with assertions, from llvmlite", self.llvm)
    }
}

impl Llvmlite {
    pub(super) fn new(llvm: Option<u32>) -> Outcome<Self> {
        let found =
            RELEASES.into_iter().rfind(|release| llvm.is_none_or(|llvm| llvm == release.llvm));
        let Release { llvm, version: release, .. } = found.ok_or_else(|| {
            let known = RELEASES.map(|release| release.llvm.to_string()).join(", ");
            Stop::Error(format!(
                "there is no llc of that version with assertions, and --install offers LLVM {known}"
            ))
        })?;
        let cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache
            .ok_or_else(|| Stop::Error("there is no cache folder; set XDG_CACHE_HOME".into()))?;
        let folder = cache.join("sdag").join(format!("llvmlite-{release}"));
        Ok(Self { llvm, release: release.into(), folder })
    }

    /// Those that have been downloaded, the newest first.
    pub(crate) fn installed() -> impl Iterator<Item = Self> {
        let all =
            RELEASES.into_iter().rev().filter_map(|release| Self::new(Some(release.llvm)).ok());
        all.filter(|llvmlite| llvmlite.folder.is_dir())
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
    fn install(&self) -> io::Result<()> {
        let parent = self.folder.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent)?;
        let scratch = tempfile::tempdir_in(parent)?;
        let partial = scratch.path().join("llvmlite");
        // Unlike `pip install`, this heeds no setting of where to install, such as PIP_USER.
        let mut pip = python();
        pip.args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]);
        pip.arg("--dest").arg(scratch.path()).arg(format!("llvmlite=={}", self.release));
        // That setting protects Python's own packages, which stay as they are. It has two names.
        pip.envs(["PIP_REQUIRE_VIRTUALENV", "PIP_REQUIRE_VENV"].map(|name| (name, "0")));
        let run = process::run(&mut pip, MAX_INSTALL)?;
        if !run.has_succeeded() {
            return Err(io::Error::other(self.why_not_installed(run.output.trim())?));
        }
        let wheel = fs::read_dir(scratch.path())?.next().ok_or(io::ErrorKind::NotFound)??.path();
        let run = process::run(
            python().args(["-m", "zipfile", "--extract"]).arg(wheel).arg(&partial),
            MAX_INSTALL,
        )?;
        if !run.has_succeeded() {
            return Err(io::Error::other(run.output));
        }
        // Another sdag may have been quicker.
        fs::rename(partial, &self.folder)
            .or_else(|error| if self.folder.is_dir() { Ok(()) } else { Err(error) })
    }

    /// pip lists the versions that have a wheel which fits: `(from versions: 0.44.0, 0.45.1)`.
    fn why_not_installed(&self, said: &str) -> io::Result<String> {
        let offered =
            said.split_once("(from versions: ").and_then(|(_, rest)| rest.split_once(')'));
        // It finds none, too, when it cannot reach the index.
        let Some((offered, _)) = offered.filter(|_| !said.contains("Retrying")) else {
            return Ok(said.into());
        };
        let ask = "import platform, sysconfig; print(platform.python_version(), 'on', sysconfig.get_platform())";
        let here = process::run(python().args(["-c", ask]), MAX_INSTALL)?.output;
        let mut text = format!("llvmlite {} has no wheel for Python {}", self.release, here.trim());
        for Release { llvm, version, pythons } in RELEASES {
            let has =
                if offered.split(", ").any(|found| found == version) { "one" } else { "none" };
            text += &format!(
                "\n  --llvm {llvm} is llvmlite {version}, with wheels for Python {pythons}; pip finds {has} that fits here"
            );
        }
        Ok(text)
    }

    /// The script, which wants the module and then options of llc.
    pub(crate) fn command(&self) -> Command {
        let mut command = python();
        command.args(["-c", include_str!("compile.py")]).arg(&self.folder);
        command
    }
}

fn python() -> Command {
    let mut command = Command::new(PYTHON);
    // -I keeps a file in the current folder from standing in for a module, such as pip.
    command.arg("-I");
    command
}
