//! The llcs on this machine, and the tools that come with them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::process::{self, find_program};

/// The versions in the names of distributions' `llc-N` that are looked for.
const NUMBERED: std::ops::RangeInclusive<u32> = 11..=30;

/// Far longer than an llc takes to give its version, even from a cold disk.
const MAX_VERSION_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Llc {
    pub(crate) path: PathBuf,
    /// `22.1.8`, or `22.1.8 with assertions`
    pub(crate) version: String,
    pub(crate) default_triple: Option<String>,
    pub(crate) options: Vec<String>,
}

impl Llc {
    /// Asks a program what it is.
    pub(crate) fn ask(path: PathBuf) -> io::Result<Self> {
        let said = process::run(Command::new(&path).arg("--version"), MAX_VERSION_WAIT)?.output;
        let after = |words| said.split_once(words)?.1.lines().next();
        let build = if said.contains("with assertions") { " with assertions" } else { "" };
        let version = format!("{}{build}", after("LLVM version ").unwrap_or_default());
        let default_triple = after("Default target: ").map(String::from);
        Ok(Self { path, version, default_triple, options: Vec::new() })
    }

    pub(crate) fn has_assertions(&self) -> bool {
        self.version.ends_with("with assertions")
    }

    /// Replaces bitcode by text, which other versions can read too, if this LLVM has the tool.
    pub(crate) fn disassemble(&self, module: &Path, limit: Duration) -> io::Result<()> {
        let bytes = fs::read(module)?;
        let is_bitcode =
            [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"].iter().any(|magic| bytes.starts_with(*magic));
        let Some(tool) = self.tool("llvm-dis").filter(|_| is_bitcode) else { return Ok(()) };
        let text = module.with_file_name("text.ll");
        let run = process::run(Command::new(tool).arg(module).arg("-o").arg(&text), limit)?;
        if run.has_succeeded() { fs::rename(text, module) } else { Ok(()) }
    }

    pub(crate) fn major(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    /// Another tool of the same LLVM.
    pub(crate) fn tool(&self, name: &str) -> Option<PathBuf> {
        let major = self.major()?;
        let beside = self.path.with_file_name(name);
        find_program(beside.to_str()?).or_else(|| find_program(&format!("{name}-{major}")))
    }
}

fn resolved(name: &str) -> Option<PathBuf> {
    find_program(name)?.canonicalize().ok()
}

/// `own`, `llc`, and then each `llc-N` from the newest. One that has several names comes once.
pub(crate) fn on_path(own: Option<&str>) -> impl Iterator<Item = Llc> {
    let numbered = NUMBERED.rev().map(|number| format!("llc-{number}"));
    let names = own.into_iter().chain(["llc"]).map(String::from).chain(numbered);
    let paths = names.filter_map(|name| resolved(&name)).unique();
    paths.filter_map(|path| Llc::ask(path).ok())
}

/// `own` first, and then the others from the newest.
pub(crate) fn installed(own: Option<&str>) -> Vec<Llc> {
    let own_path = own.and_then(resolved);
    let rank = |llc: &Llc| Reverse((Some(&llc.path) == own_path.as_ref(), llc.major()));
    on_path(own).filter(|llc| llc.major().is_some()).sorted_by_key(rank).collect()
}
