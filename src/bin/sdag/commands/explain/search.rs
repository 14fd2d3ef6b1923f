//! Looking for the smallest change of options that makes a command compile.

use std::io;
use std::time::Instant;

use indicatif::ProgressBar;
use selection_dag::{Explanation, FrontEnd};
use serde::Serialize;

use super::compiler::{Choice, Compiler, Toggle};
use super::symptom::{Symptom, failures_in};

/// The search stops with what it has after this many times the limit of one run.
const MAX_TIMEOUTS: u32 = 10;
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

impl Search {
    pub(super) fn skipped(reason: &str) -> Self {
        Self { fixes: Vec::new(), summary: format!("No option was tried: {reason}.") }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trial {
    Compiles,
    SameFailure,
    /// Another error, as from features that cannot be on together.
    Other,
}

/// A feature that changes what the code is for, or only tunes it, or is a whole CPU or architecture.
fn is_mode(Choice { name, description }: &Choice) -> bool {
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
    NAMES.contains(&name.as_str())
        || PARTS.iter().any(|part| name.contains(part))
        || STARTS.iter().any(|start| name.starts_with(start))
        || DESCRIPTIONS.iter().any(|words| description.contains(words))
}

struct Searcher<'a> {
    compiler: &'a Compiler,
    failure: &'a Explanation,
    target: Option<&'static str>,
    /// What each trial of features turns off first.
    base: Option<Toggle<'a>>,
    /// How it fails with `base` alone.
    symptom: Symptom,
    progress: ProgressBar,
    start: Instant,
}

pub(super) fn search(compiler: &Compiler, failure: &Explanation) -> io::Result<Search> {
    let Some(choices) = compiler.choices()? else {
        return Ok(Search::skipped(
            "the command only links, and each function's features were fixed when it was compiled. \
             Give the command that compiles it, without -flto",
        ));
    };
    let has = |name: &str| choices.features.iter().any(|feature| feature.name == name);
    let by_features = [("sse2", "X86"), ("wavefrontsize64", "AMDGPU")]
        .into_iter()
        .find_map(|(feature, target)| has(feature).then_some(target));
    let target = by_features.or(failure.target());
    let mut searcher = Searcher {
        compiler,
        failure,
        target,
        base: None,
        symptom: Symptom::of(failure),
        progress: ProgressBar::new_spinner(),
        start: Instant::now(),
    };
    // An AMD GPU runs only the instructions of its own generation, whatever features are named.
    let is_searched = |feature: &&Choice| !is_mode(feature) && target != Some("AMDGPU");
    let features: Vec<&Choice> = choices.features.iter().filter(is_searched).collect();
    let settings = compiler.settings()?;

    let mut fixes = searcher.feature_fixes(&features)?;
    let turned_on = settings.iter().filter_map(|word| word.strip_prefix('+'));
    for name in turned_on.filter(|_| fixes.is_empty()).collect::<Vec<_>>() {
        fixes.extend(searcher.first_that_compiles([compiler.toggles(&[Toggle::Off(name)])])?);
    }
    // Soft float hides the registers that a missing feature would use, so both may have to change.
    if fixes.is_empty() && settings.iter().any(|word| word == "+soft-float") {
        searcher.base = Some(Toggle::Off("soft-float"));
        let without = failures_in(&compiler.rerun(&searcher.toggles(&[], None))?.output);
        searcher.symptom = Symptom::of(without.first().unwrap_or(failure));
        fixes = searcher.feature_fixes(&features)?;
    }
    let mut summary = format!("The search covered {} features", features.len());
    if fixes.is_empty() {
        let mut tried = 0;
        for cpu in nearest_first(&choices.cpus, &settings) {
            if fixes.len() < MAX_CPUS && !searcher.is_late() {
                fixes.extend(searcher.first_that_compiles([compiler.cpu_arguments(cpu, target)])?);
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

impl Searcher<'_> {
    fn is_late(&self) -> bool {
        self.start.elapsed() > self.compiler.limit.saturating_mul(MAX_TIMEOUTS)
    }

    fn attempt(&self, arguments: &[String]) -> io::Result<Trial> {
        if self.is_late() {
            return Ok(Trial::Other);
        }
        self.progress.inc(1);
        self.progress.set_message(format!("looking for a fix: run {}", self.progress.position()));
        let run = self.compiler.rerun(arguments)?;
        if !run.has_succeeded() {
            let is_same = self.symptom.is_in(&run.output);
            return Ok(if is_same { Trial::SameFailure } else { Trial::Other });
        }
        // AMDGPU drops a function that the GPU cannot run, and still succeeds.
        match self.failure.function().filter(|_| self.target == Some("AMDGPU")) {
            Some(function) if !self.compiler.has_emitted(function)? => Ok(Trial::Other),
            _ => Ok(Trial::Compiles),
        }
    }

    fn toggles(&self, on: &[&str], off: Option<&str>) -> Vec<String> {
        let on = on.iter().map(|name| Toggle::On(name));
        let all: Vec<_> = self.base.into_iter().chain(on).chain(off.map(Toggle::Off)).collect();
        self.compiler.toggles(&all)
    }

    fn attempt_features(&self, on: &[&str], off: Option<&str>) -> io::Result<Trial> {
        self.attempt(&self.toggles(on, off))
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

    fn feature_fixes(&self, features: &[&Choice]) -> io::Result<Vec<Fix>> {
        // A version of the architecture is searched only to rule out the features that imply it. If
        // it is what is missing, the answer is a CPU.
        let is_version = |name: &&str| {
            let is_it = |feature: &&&Choice| feature.name == *name;
            features
                .iter()
                .find(is_it)
                .is_some_and(|feature| feature.description.contains("Support ARM v"))
        };
        let names: Vec<&str> = features.iter().map(|feature| feature.name.as_str()).collect();
        let mut fixes = Vec::new();
        for set in self.weakest_features(&names)? {
            if !set.iter().any(is_version) {
                let usual = self.compiler.front_end.feature_arguments(&set, self.target);
                let usual = self.base.is_none().then_some(usual);
                fixes.extend(
                    self.first_that_compiles(usual.into_iter().chain([self.toggles(&set, None)]))?,
                );
            }
        }
        Ok(fixes)
    }

    /// Sets of features that each make it compile, and that imply no other one that does.
    fn weakest_features<'f>(&self, all: &[&'f str]) -> io::Result<Vec<Vec<&'f str>>> {
        let (mut singles, mut smallest_group) = (Vec::new(), None::<&[&str]>);
        // A group that changes nothing has no fix in it. Any other is halved.
        let mut groups = vec![all];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty() && !self.is_late()) {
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
        let mut weakest: Vec<&str> = Vec::new();
        singles.sort_by_key(|name| name.len());
        'singles: for single in singles {
            for known in &weakest {
                if self.implies(single, known)? {
                    continue 'singles;
                }
            }
            for known in std::mem::take(&mut weakest) {
                if !self.implies(known, single)? {
                    weakest.push(known);
                }
            }
            weakest.push(single);
        }
        Ok(weakest.into_iter().map(|name| vec![name]).collect())
    }

    /// Of two features that each make it compile, whether `strong` turns on `weak`.
    fn implies(&self, strong: &str, weak: &str) -> io::Result<bool> {
        // Turning a feature off turns off those that imply it. But rustc expands a feature into
        // several of LLVM's, of which the one that matters can stay on.
        Ok(match self.compiler.front_end {
            FrontEnd::Rustc => self.compiler.implied_by(strong)?.iter().any(|name| name == weak),
            _ => self.attempt_features(&[strong], Some(weak))? != Trial::Compiles,
        })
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
}

/// CPUs whose names start like the one that was chosen come first: after gfx900, gfx902.
fn nearest_first<'a>(cpus: &'a [Choice], settings: &[String]) -> Vec<&'a str> {
    let chosen = settings.windows(2).rfind(|pair| {
        pair[0].starts_with('-') && pair[0].ends_with("cpu") && pair[0] != "-tune-cpu"
    });
    let chosen = chosen.map(|pair| pair[1].as_str());
    // A triple for a microcontroller is not served by a CPU of another profile.
    let is_microcontroller = |word: &String| {
        ["thumbv6m", "thumbv7m", "thumbv7em", "thumbv8m"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    let near =
        chosen.unwrap_or(if settings.iter().any(is_microcontroller) { "cortex-m" } else { "" });
    let mut names: Vec<&str> = cpus.iter().map(|cpu| cpu.name.as_str()).collect();
    names.retain(|name| {
        !["native", "probe"].contains(name) && Some(*name) != chosen && !name.contains(' ')
    });
    let shared =
        |name: &str| name.bytes().zip(near.bytes()).take_while(|(own, other)| own == other).count();
    names.sort_by_key(|name| {
        (std::cmp::Reverse(shared(name)), if near.is_empty() { 0 } else { name.len() })
    });
    names
}
