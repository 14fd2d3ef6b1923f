//! Looking for the smallest change of options that makes a command compile.

use std::cell::OnceCell;
use std::io;
use std::time::Instant;

use indicatif::ProgressBar;
use selection_dag::{Cause, Explanation, FailureKind, Finding, FrontEnd};
use serde::Serialize;

use super::compiler::{Choice, Compiler, Toggle, refusal_in};
use super::symptom::{Symptom, failures_in};
use crate::report::Verdict;

/// The search stops with what it has after this many times the limit of one run.
const MAX_TIMEOUTS: u32 = 10;
/// How many CPUs are offered. Most that come later compile it too.
const MAX_CPUS: usize = 3;
/// How many features are tried together, to get past one that hides a fix. It is about the square root
/// of a target's features, which keeps both the runs and the chance to be in that one's group small.
const SMALL_GROUP: usize = 12;

#[derive(Serialize)]
pub(super) struct Fix {
    pub(super) arguments: Vec<String>,
    /// Whether it takes instructions away, which can only get round a bug.
    #[serde(skip)]
    is_workaround: bool,
}

pub(super) struct Search {
    /// Each was checked by a run with exactly these arguments. The best is first.
    pub(super) fixes: Vec<Fix>,
    /// What was tried.
    pub(super) summary: String,
    /// What the machine's other llcs make of the same IR.
    pub(super) versions: Vec<Verdict>,
}

impl Search {
    pub(super) fn skipped(reason: &str) -> Self {
        Self {
            fixes: Vec::new(),
            summary: format!("No option was tried: {reason}."),
            versions: Vec::new(),
        }
    }

    pub(super) fn adds_instructions(&self) -> bool {
        self.fixes.first().is_some_and(|fix| !fix.is_workaround)
    }

    /// Whether the code only asks for instructions that its options do not allow.
    pub(super) fn shows_missing_feature(&self, failure: &Explanation) -> bool {
        let mut causes = failure.findings().iter().filter_map(Finding::cause);
        self.adds_instructions()
            && (failure.kind() == FailureKind::Intrinsic
                || causes.any(|cause| cause == Cause::MissingFeature))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trial {
    Compiles,
    SameFailure,
    /// Another error, as from features that cannot be on together.
    Other,
}

fn is_tuning(feature: &Choice) -> bool {
    ["tun", "slow", "fast-", "prefer", "disable"].iter().any(|part| feature.name.contains(part))
}

/// A feature that changes what the code is for, or is a whole CPU or architecture.
fn is_mode(Choice { name, description }: &Choice) -> bool {
    const NAMES: [&str; 7] = ["64bit", "32bit", "64bitregs", "e", "crt-static", "fp64", "x87"];
    const PARTS: [&str; 7] =
        ["mode", "soft-float", "hard-float", "softfp", "endian", "reserve", "class"];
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
    /// The features that are versions of the architecture.
    versions: Vec<&'a str>,
    /// What each trial of features turns off first.
    base: Option<Toggle<'a>>,
    /// How it fails with `base` alone.
    symptom: Symptom,
    progress: ProgressBar,
    start: Instant,
    /// The message of a trial that was stopped for writing a file.
    refusal: OnceCell<String>,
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
    let versions =
        choices.features.iter().filter(|feature| feature.description.contains("Support ARM v"));
    let mut searcher = Searcher {
        compiler,
        failure,
        target,
        versions: versions.map(|feature| feature.name.as_str()).collect(),
        base: None,
        symptom: Symptom::of(failure),
        progress: ProgressBar::new_spinner(),
        start: Instant::now(),
        refusal: OnceCell::new(),
    };
    // An AMD GPU runs only the instructions of its own generation, whatever features are named.
    let is_searched = |feature: &&Choice| !is_mode(feature) && target != Some("AMDGPU");
    let searched = || choices.features.iter().filter(is_searched);
    let all_on: Vec<_> = searched().map(|feature| Toggle::On(&feature.name)).collect();
    let all_off: Vec<_> = all_on.iter().map(|toggle| toggle.opposite()).collect();
    let instructions = searched().filter(|feature| !is_tuning(feature));
    let features: Vec<_> = instructions.map(|feature| Toggle::On(&feature.name)).collect();
    let settings = compiler.settings()?;

    let mut fixes = searcher.feature_fixes(&features, features.len())?;
    let turned_on = settings.iter().filter_map(|word| word.strip_prefix('+'));
    if fixes.is_empty() {
        for name in turned_on {
            fixes.extend(searcher.fix_by(&[Toggle::Off(name)])?);
        }
    }
    // Soft float hides the registers that a missing feature would use, so both may have to change.
    if fixes.is_empty() && settings.iter().any(|word| word == "+soft-float") {
        searcher.base = Some(Toggle::Off("soft-float"));
        let without =
            failures_in(&compiler.rerun(&compiler.toggles(&searcher.with_base(&[])))?.output);
        searcher.symptom = Symptom::of(without.first().unwrap_or(failure));
        fixes = searcher.feature_fixes(&features, features.len())?;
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
        // One feature can hide another's fix: with egpr, 32-bit x86 has no pattern for crc32. If a CPU
        // works, some of its features differ, so they are also turned off, and at last each is tried alone.
        let lacks_pattern =
            matches!(failure.kind(), FailureKind::Intrinsic | FailureKind::CannotSelect);
        let passes = match (fixes.is_empty(), lacks_pattern) {
            (true, _) => vec![(&features, SMALL_GROUP)],
            (false, true) => vec![(&all_on, 1), (&all_off, 1)],
            (false, false) => vec![(&all_off, all_off.len()), (&all_on, 1), (&all_off, 1)],
        };
        for (toggles, group_size) in passes {
            let found = searcher.feature_fixes(toggles, group_size)?;
            if !found.is_empty() {
                fixes = found;
                break;
            }
        }
    }
    summary += &format!(", in {} runs", searcher.progress.position());
    summary += if searcher.is_late() { ", until its time ran out." } else { "." };
    if fixes.is_empty() {
        summary.insert_str(0, "No option that was tried makes it compile. ");
        summary.extend(searcher.refusal.get().map(|line| format!(" Some runs were stopped for writing outside their temporary folder, so leave out the option that asks for it: {line}")));
    }
    searcher.progress.finish_and_clear();
    Ok(Search { fixes, summary, versions: Vec::new() })
}

impl<'a> Searcher<'a> {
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
            if let Some(line) = refusal_in(&run) {
                self.refusal.get_or_init(|| line.into());
            }
            let is_same = self.symptom.is_in(&run.output);
            return Ok(if is_same { Trial::SameFailure } else { Trial::Other });
        }
        // AMDGPU drops a function that the GPU cannot run, and still succeeds.
        match self.failure.function().filter(|_| self.target == Some("AMDGPU")) {
            Some(function) if !self.compiler.has_emitted(function)? => Ok(Trial::Other),
            _ => Ok(Trial::Compiles),
        }
    }

    fn with_base(&self, toggles: &[Toggle<'a>]) -> Vec<Toggle<'a>> {
        self.base.iter().chain(toggles).copied().collect()
    }

    fn attempt_features(&self, toggles: &[Toggle<'a>]) -> io::Result<Trial> {
        self.attempt(&self.compiler.toggles(&self.with_base(toggles)))
    }

    fn first_that_compiles(
        &self,
        spellings: impl IntoIterator<Item = Vec<String>>,
    ) -> io::Result<Option<Fix>> {
        for arguments in spellings {
            if self.attempt(&arguments)? == Trial::Compiles {
                return Ok(Some(Fix { arguments, is_workaround: false }));
            }
        }
        Ok(None)
    }

    fn fix_by(&self, toggles: &[Toggle<'a>]) -> io::Result<Option<Fix>> {
        let is_workaround = toggles
            .iter()
            .any(|toggle| matches!(toggle, Toggle::Off(name) if *name != "soft-float"));
        let fix = self
            .first_that_compiles(self.compiler.spellings(&self.with_base(toggles), self.target))?;
        Ok(fix.map(|fix| Fix { is_workaround, ..fix }))
    }

    /// The search starts from groups of `group_size` toggles.
    fn feature_fixes(&self, toggles: &[Toggle<'a>], group_size: usize) -> io::Result<Vec<Fix>> {
        // A version of the architecture is searched only to rule out the features that imply it. If
        // it is what is missing, the answer is a CPU.
        let is_version =
            |(Toggle::On(name) | Toggle::Off(name)): &Toggle<'_>| self.versions.contains(name);
        let mut fixes = Vec::new();
        for set in self.weakest_sets(toggles, group_size)? {
            if !set.iter().any(is_version) {
                fixes.extend(self.fix_by(&set)?);
            }
        }
        Ok(fixes)
    }

    /// Sets of toggles that each make it compile, and that imply no other one that does.
    fn weakest_sets(
        &self,
        all: &[Toggle<'a>],
        group_size: usize,
    ) -> io::Result<Vec<Vec<Toggle<'a>>>> {
        let (mut singles, mut smallest_group) = (Vec::new(), None);
        // A group that changes nothing is set aside. Any other is halved.
        let mut groups: Vec<_> = all.chunks(group_size.max(1)).rev().collect();
        while !self.is_late()
            && let Some(group) = groups.pop()
        {
            match (self.attempt_features(group)?, group) {
                (Trial::Compiles, [single]) => singles.push(*single),
                (Trial::SameFailure, _) | (Trial::Other, [_]) => {}
                (trial, _) => {
                    smallest_group = (trial == Trial::Compiles).then_some(group).or(smallest_group);
                    let (first, second) = group.split_at(group.len() / 2);
                    groups.extend([second, first]);
                }
            }
        }
        if singles.is_empty()
            && let Some(group) = smallest_group
        {
            return Ok(vec![self.needed_among(&[], group)?]);
        }
        let mut weakest = Vec::new();
        singles.sort_by_key(|toggle| toggle.to_string().len());
        'singles: for single in singles {
            for known in &weakest {
                if self.implies(single, *known)? {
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
        Ok(weakest.into_iter().map(|toggle| vec![toggle]).collect())
    }

    /// Of two toggles that each make it compile, whether `strong` brings about `weak`.
    fn implies(&self, strong: Toggle<'a>, weak: Toggle<'a>) -> io::Result<bool> {
        // Turning a feature off turns off those that imply it. But rustc expands a feature into
        // several of LLVM's, of which the one that matters can stay on.
        Ok(match (self.compiler.front_end, strong, weak) {
            (FrontEnd::Rustc, Toggle::On(wider), Toggle::On(part))
            | (FrontEnd::Rustc, Toggle::Off(part), Toggle::Off(wider)) => {
                self.compiler.implied_by(wider)?.iter().any(|name| name == part)
            }
            _ => self.attempt_features(&[strong, weak.opposite()])? != Trial::Compiles,
        })
    }

    /// A least part of `group` that compiles together with `given`, as all of it does.
    fn needed_among(
        &self,
        given: &[Toggle<'a>],
        group: &[Toggle<'a>],
    ) -> io::Result<Vec<Toggle<'a>>> {
        if !given.is_empty() && self.attempt_features(given)? == Trial::Compiles {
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
