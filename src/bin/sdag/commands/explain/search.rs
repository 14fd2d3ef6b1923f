//! Looking for the smallest change of options that makes a command compile.

use std::io;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use selection_dag::{Explanation, FrontEnd, Reader};
use serde::Serialize;

use super::compiler::Compiler;

/// The search stops after this long, with what it has.
const MAX_SEARCH: Duration = Duration::from_secs(600);
/// How many CPUs are offered. Most that come later compile it too.
const MAX_CPUS: usize = 3;

#[derive(Serialize)]
pub(super) struct Fix {
    pub(super) arguments: Vec<String>,
}

pub(super) struct Search {
    /// Each was checked by a run with exactly these arguments. The best is first.
    pub(super) fixes: Vec<Fix>,
    /// What was tried.
    pub(super) summary: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Trial {
    Compiles,
    SameFailure,
    /// Another error, as from features that cannot be on together.
    Other,
}

/// A feature that changes what the code is for, or only tunes it, or is a whole CPU or architecture.
fn is_mode(name: &str, description: &str) -> bool {
    const NAMES: [&str; 7] = ["64bit", "32bit", "64bitregs", "e", "crt-static", "fp64", "x87"];
    const PARTS: [&str; 12] = [
        "mode",
        "soft-float",
        "hard-float",
        "softfp",
        "endian",
        "reserve",
        "tun",
        "slow",
        "fast-",
        "prefer",
        "disable",
        "class",
    ];
    const STARTS: [&str; 8] = ["no-", "sm_", "ptx", "armv", "rva", "rvb", "rvi", "experimental-rv"];
    const DESCRIPTIONS: [&str; 3] = ["processors", " architecture.", " ISA Support"];
    NAMES.contains(&name)
        || PARTS.iter().any(|part| name.contains(part))
        || STARTS.iter().any(|start| name.starts_with(start))
        || DESCRIPTIONS.iter().any(|words| description.contains(words))
}

struct Searcher<'a> {
    compiler: &'a Compiler,
    failures: &'a [Explanation],
    progress: ProgressBar,
    start: Instant,
}

pub(super) fn search(compiler: &Compiler, failures: &[Explanation]) -> io::Result<Search> {
    let Some(front_end) = compiler.front_end else {
        let summary = "No option was tried: only llc, clang and rustc are rerun, and only without a file of options (@FILE).";
        return Ok(Search { fixes: Vec::new(), summary: summary.into() });
    };
    let searcher = Searcher {
        compiler,
        failures,
        progress: ProgressBar::new_spinner(),
        start: Instant::now(),
    };
    let [cpus, mut features] = compiler.choices()?;
    let has = |name: &str| features.iter().any(|it| it.0 == name);
    let by_features =
        [("sse2", "X86"), ("wavefrontsize64", "AMDGPU")].into_iter().find(|it| has(it.0));
    let target = failures.iter().find_map(Explanation::target).or(by_features.map(|it| it.1));
    // An AMD GPU runs only the instructions of its own generation, whatever features are named.
    features.retain(|(name, description)| !is_mode(name, description) && target != Some("AMDGPU"));
    // A version of the architecture is searched only to rule out the features that imply it. If it
    // is what is missing, the answer is a CPU.
    let is_version =
        |name: &&str| features.iter().any(|it| it.0 == *name && it.1.contains("Support ARM v"));
    let features: Vec<&str> = features.iter().map(|(name, _)| name.as_str()).collect();

    let mut fixes = Vec::new();
    let sets = searcher.weakest_features(&features)?;
    for set in sets.into_iter().filter(|set| !set.iter().any(is_version)) {
        let toggles = compiler.toggles(&turned_on(&set));
        fixes.extend(
            searcher.first_that_compiles([front_end.feature_arguments(&set, target), toggles])?,
        );
    }
    let mut summary = format!("The search covered {} features", features.len());
    if fixes.is_empty() {
        let mut tried = 0;
        for cpu in searcher.nearest_first(cpus) {
            if fixes.len() < MAX_CPUS && !searcher.is_late() {
                fixes
                    .extend(searcher.first_that_compiles([front_end.cpu_arguments(&cpu, target)])?);
                tried += 1;
            }
        }
        summary += &format!(" and {tried} CPUs");
    }
    summary += &format!(", in {} runs", searcher.progress.position());
    summary += if searcher.is_late() { ", until its time ran out." } else { "." };
    if fixes.is_empty() {
        summary.insert_str(0, "No option that was tried makes it compile. ");
    }
    searcher.progress.finish_and_clear();
    Ok(Search { fixes, summary })
}

fn turned_on(features: &[&str]) -> Vec<String> {
    features.iter().map(|name| format!("+{name}")).collect()
}

impl Searcher<'_> {
    fn is_late(&self) -> bool {
        self.start.elapsed() > MAX_SEARCH
    }

    fn attempt(&self, arguments: &[String]) -> io::Result<Trial> {
        self.progress.inc(1);
        self.progress.set_message(format!("looking for a fix: run {}", self.progress.position()));
        let run = self.compiler.run(arguments)?;
        if run.has_succeeded {
            // LLVM can drop a function that the CPU cannot run, and still succeed.
            for failure in self.failures {
                if !self.compiler.has_emitted(failure.function())? {
                    return Ok(Trial::Other);
                }
            }
            return Ok(Trial::Compiles);
        }
        let now = Explanation::all(&mut Reader::new(run.output.as_bytes())).unwrap_or_default();
        let essence = |it: &Explanation| {
            (it.kind(), it.node().map_or(it.message(), |node| node.name()).to_owned())
        };
        let is_same = now.last().map(essence) == self.failures.last().map(essence);
        Ok(if is_same { Trial::SameFailure } else { Trial::Other })
    }

    fn attempt_features(&self, on: &[&str], off: Option<&str>) -> io::Result<Trial> {
        let mut toggles = turned_on(on);
        toggles.extend(off.map(|name| format!("-{name}")));
        self.attempt(&self.compiler.toggles(&toggles))
    }

    fn first_that_compiles(
        &self,
        spellings: impl IntoIterator<Item = Vec<String>>,
    ) -> io::Result<Option<Fix>> {
        for arguments in spellings {
            if self.attempt(&arguments)? == Trial::Compiles {
                return Ok(Some(Fix { arguments }));
            }
        }
        Ok(None)
    }

    /// Sets of features that each make it compile, and that imply no other one that does.
    fn weakest_features<'f>(&self, all: &[&'f str]) -> io::Result<Vec<Vec<&'f str>>> {
        let (mut singles, mut smallest_group) = (Vec::new(), None::<&[&str]>);
        // A group that changes nothing has no fix in it. Any other is halved.
        let mut groups = vec![all];
        while let Some(group) = groups.pop().filter(|it| !it.is_empty() && !self.is_late()) {
            match (self.attempt_features(group, None)?, group) {
                (Trial::Compiles, [single]) => singles.push(*single),
                (Trial::SameFailure, _) | (Trial::Other, [_]) => {}
                (trial, _) => {
                    smallest_group = (trial == Trial::Compiles).then_some(group).or(smallest_group);
                    let (first, second) = group.split_at(group.len() / 2);
                    groups.extend([second, first]);
                }
            }
        }
        if let Some(group) = smallest_group.filter(|_| singles.is_empty()) {
            return Ok(vec![self.needed_among(&[], group)?]);
        }
        // Turning a feature off turns off those that imply it.
        let mut weakest: Vec<&str> = Vec::new();
        singles.sort_by_key(|name| name.len());
        'singles: for single in singles {
            for known in &weakest {
                if self.attempt_features(&[single], Some(known))? != Trial::Compiles {
                    continue 'singles;
                }
            }
            for known in std::mem::take(&mut weakest) {
                if self.attempt_features(&[known], Some(single))? == Trial::Compiles {
                    weakest.push(known);
                }
            }
            weakest.push(single);
        }
        Ok(weakest.into_iter().map(|name| vec![name]).collect())
    }

    /// A least part of `group` that compiles together with `given`, as all of it does.
    fn needed_among<'f>(&self, given: &[&'f str], group: &[&'f str]) -> io::Result<Vec<&'f str>> {
        if !given.is_empty() && self.attempt_features(given, None)? == Trial::Compiles {
            return Ok(Vec::new());
        }
        if group.len() <= 1 || self.is_late() {
            return Ok(group.into());
        }
        let (first, second) = group.split_at(group.len() / 2);
        let of_second = self.needed_among(&[given, first].concat(), second)?;
        let of_first = self.needed_among(&[given, &of_second].concat(), first)?;
        Ok([of_first, of_second].concat())
    }

    /// CPUs whose names start like the one that was chosen come first: after gfx900, gfx902.
    fn nearest_first(&self, cpus: Vec<(String, String)>) -> Vec<String> {
        let words: Vec<_> = self.compiler.words.iter().map(|word| word.to_string_lossy()).collect();
        let line = words.join(" ");
        let chosen = line.rsplit_once("cpu=").and_then(|(_, rest)| rest.split(' ').next());
        // A triple for a microcontroller is not served by a CPU of another profile.
        let is_microcontroller =
            ["v6m", "v7m", "v7em", "v8m"].iter().any(|it| line.contains(&format!("thumb{it}")));
        let near = chosen.unwrap_or(if is_microcontroller { "cortex-m" } else { "" });
        let mut names: Vec<String> = cpus.into_iter().map(|(name, _)| name).collect();
        names.retain(|name| {
            !["native", "probe"].contains(&name.as_str()) && Some(name.as_str()) != chosen
        });
        if self.compiler.front_end == Some(FrontEnd::Rustc) {
            names.retain(|name| !name.contains(' '));
        }
        let shared =
            |name: &String| name.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count();
        names.sort_by_key(|name| {
            (std::cmp::Reverse(shared(name)), if near.is_empty() { 0 } else { name.len() })
        });
        names
    }
}
