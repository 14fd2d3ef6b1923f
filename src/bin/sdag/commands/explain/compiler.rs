//! The user's compiler command, changed to write assembly into a folder of ours and nothing else.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use selection_dag::FrontEnd;
use tempfile::TempDir;

use super::process::{self, Run};

pub(super) struct Compiler {
    /// `None` for any other program, whose options are not known.
    pub(super) front_end: Option<FrontEnd>,
    /// Without the options that name or add an output.
    pub(super) words: Vec<OsString>,
    /// How many of them start the compiler, as `env X=1 rustc` does.
    program_len: usize,
    folder: TempDir,
    limit: Duration,
}

/// Options that write a file: those that take a value, and the starts of those that stand alone.
fn output_options(front_end: FrontEnd) -> (&'static [&'static str], &'static [&'static str]) {
    match front_end {
        FrontEnd::Llc => (
            &[
                "o",
                "filetype",
                "split-dwarf-output",
                "pass-remarks-output",
                "info-output-file",
                "time-trace-file",
            ],
            &["time-trace"],
        ),
        FrontEnd::Clang => (
            &[
                "o",
                "output",
                "MF",
                "MT",
                "MQ",
                "MJ",
                "serialize-diagnostics",
                "dependency-file",
                "split-dwarf-output",
            ],
            &[
                "MD",
                "MMD",
                "MP",
                "Wp,-MD",
                "Wp,-MMD",
                "save-temps",
                "save-stats",
                "emit-obj",
                "ftime-trace",
                "gsplit-dwarf",
                "fsave-optimization-record",
                "foptimization-record-file",
                "fstack-usage",
                "ftest-coverage",
                "coverage",
            ],
        ),
        FrontEnd::Rustc => (&["o", "out-dir", "emit"], &["Cincremental", "Csave-temps"]),
        _ => (&[], &[]),
    }
}

fn without_outputs(front_end: FrontEnd, arguments: &[OsString]) -> Vec<OsString> {
    let (with_value, alone) = output_options(front_end);
    let (mut kept, mut arguments) = (Vec::new(), arguments.iter().peekable());
    while let Some(argument) = arguments.next() {
        let mut text = argument.to_string_lossy().into_owned();
        let value = arguments.peek().filter(|_| text == "-C").map(|it| it.to_string_lossy());
        let is_pair = value.is_some();
        text.extend(value);
        let name = text.strip_prefix('-').map_or("", |name| name.trim_start_matches('-'));
        let (key, has_value) = name.split_once('=').map_or((name, false), |(key, _)| (key, true));
        // `-oa.o` and `-MFa.d`. llc has no such form, and clang has `-objc…`.
        let is_glued = front_end != FrontEnd::Llc
            && !text.starts_with("--")
            && (name.starts_with('o') && !name.starts_with("obj")
                || name.starts_with("MF")
                || name.starts_with("MJ"));
        if with_value.contains(&key) {
            arguments.next_if(|_| !has_value);
        } else if is_glued || alone.iter().any(|start| name.starts_with(start)) {
            arguments.next_if(|_| is_pair);
        } else if !(front_end == FrontEnd::Clang && text == "-c") {
            kept.push(argument.clone());
        }
    }
    kept
}

impl Compiler {
    pub(super) fn new(command: &[OsString], limit: Duration) -> io::Result<Self> {
        // Only a wrapper that runs the rest as it stands is looked through.
        let is_wrapper = |word: &&OsString| {
            let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
            ["env", "nice", "ccache", "sccache", "xcrun"].contains(&&*name)
                || word.to_string_lossy().contains('=')
        };
        let program_len = (command.iter().take_while(is_wrapper).count() + 1).min(command.len());
        let (program, arguments) = command.split_at(program_len);
        let has_hidden_options =
            arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"@"));
        let front_end = program.last().and_then(|it| FrontEnd::of_program(it.to_str()?));
        let front_end = front_end.filter(|_| !has_hidden_options);
        let arguments =
            front_end.map_or_else(|| arguments.into(), |it| without_outputs(it, arguments));
        let words = [program, &arguments].concat();
        Ok(Self { front_end, words, program_len, folder: tempfile::tempdir()?, limit })
    }

    /// Compiles with `extra` after the user's options.
    pub(super) fn run(&self, extra: &[String]) -> io::Result<Run> {
        let out = self.folder.path().join("out");
        // It is not there before the first run.
        let _ = fs::remove_dir_all(&out);
        fs::create_dir(&out)?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(extra);
        let is_driver = !self.words.iter().any(|word| word == "-cc1");
        match self.front_end {
            Some(FrontEnd::Llc) => command.arg("-o").arg(out.join("out.s")),
            Some(FrontEnd::Clang) => {
                command.args(is_driver.then_some("-fno-crash-diagnostics"));
                command.args(["-S", "-o"]).arg(out.join("out.s"))
            }
            Some(FrontEnd::Rustc) => command.args(["--emit=asm", "--out-dir"]).arg(&out),
            _ => return process::run(&mut command, self.limit),
        };
        // A backtrace with symbols takes longer than the compilation.
        command.envs((!extra.is_empty()).then_some(("LLVM_DISABLE_SYMBOLIZATION", "1")));
        process::run(command.env("TMPDIR", &out).env("RUSTC_ICE", "0"), self.limit)
    }

    /// Whether the last run's assembly defines `function`, or without one, any function.
    pub(super) fn has_emitted(&self, function: Option<&str>) -> io::Result<bool> {
        let defines = |line: &str| match function {
            // Mach-O puts `_` before a name, and PTX and WebAssembly have a keyword.
            Some(name) => line.split([' ', '\t']).enumerate().any(|(at, word)| {
                let word = word.trim_start_matches(['"', '.']);
                let rest =
                    word.strip_prefix(name).or_else(|| word.strip_prefix('_')?.strip_prefix(name));
                let rest = rest.unwrap_or("?").trim_start_matches('"');
                rest.starts_with(':') && at == 0 || rest.starts_with('(') && line.starts_with('.')
            }),
            None => {
                line.contains("@function")
                    || line.contains("%function")
                    || line.contains(".cfi_startproc")
            }
        };
        for entry in fs::read_dir(self.folder.path().join("out"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == "s")
                && String::from_utf8_lossy(&fs::read(path)?).lines().any(defines)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The arguments that turn features on (`+aes`) or off (`-aes`), on any target.
    pub(super) fn toggles(&self, features: &[String]) -> Vec<String> {
        let is_driver = !self.words.iter().any(|word| word == "-cc1");
        let for_clang = |it: &String| match is_driver {
            true => ["-Xclang", "-target-feature", "-Xclang", it].map(String::from).to_vec(),
            false => vec!["-target-feature".into(), it.clone()],
        };
        match self.front_end {
            Some(FrontEnd::Clang) => features.iter().flat_map(for_clang).collect(),
            Some(FrontEnd::Rustc) => vec![format!("-Ctarget-feature={}", features.join(","))],
            _ => vec![format!("-mattr={}", features.join(","))],
        }
    }

    /// The target's CPUs and its features, each with its description, as the compiler lists them.
    pub(super) fn choices(&self) -> io::Result<[Vec<(String, String)>; 2]> {
        if self.front_end != Some(FrontEnd::Rustc) {
            let help = self.run(&self.toggles(&["+help".into()]))?.output;
            return Ok(
                ["Available CPUs", "Available features"].map(|heading| listed(&help, heading))
            );
        }
        let words: Vec<_> = self.words.iter().map(|word| word.to_string_lossy()).collect();
        let triple = words
            .windows(2)
            .find(|pair| pair[0] == "--target")
            .map(|pair| format!("--target={}", pair[1]));
        let triple = triple.or_else(|| {
            words.iter().find(|it| it.starts_with("--target=")).map(|it| it.to_string())
        });
        let toolchain =
            self.words.get(self.program_len).filter(|it| it.as_encoded_bytes().starts_with(b"+"));
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..self.program_len]).args(toolchain).args(triple);
        let help = process::run(
            command.args(["--print=target-cpus", "--print=target-features"]),
            self.limit,
        )?
        .output;
        Ok(["Available CPUs", "Features supported by rustc"].map(|heading| listed(&help, heading)))
    }
}

/// The indented rows under a heading: `  aes - Enable AES instructions.`
fn listed(help: &str, heading: &str) -> Vec<(String, String)> {
    let lines = help.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
    let rows = lines.skip_while(|line| line.is_empty()).take_while(|line| line.starts_with(' '));
    let row = |line: &str| {
        let (name, description) = line.split_once(" - ").unwrap_or((line, ""));
        (name.trim().into(), description.into())
    };
    rows.map(row).collect()
}
