//! What was checked, what was not, and the verdict.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use selection_dag::{Harm, Mismatch, Omission, OmissionKind, PhaseCheck, Verdict};

use super::report;
use crate::output::names;
use crate::output::outcome::Status;

/// The rest are counted, and `--format json` names them.
const MOST_OBSTACLES: usize = 12;

const HOW_TO_GIVE_A_MEANING: &str = "\
To give a node a meaning, write a line such as `(MyISD::MADD $a, $b, $c) = (add (mul $a, $b), $c)`
in a file, and name that with --meanings.";

const WHAT_IS_LEFT: &str = "\
If the code is wrong all the same, look outside these dumps:
  before them  llc's passes on the IR, and building the DAG. Read the IR of `llc -print-isel-input`
  beside them  GlobalISel or FastISel, as at -O0. Try `-global-isel=0 -fast-isel=0`
  after them   the passes on machine code. Try `llc -verify-machineinstrs`, then `-print-after-all`
  `llc -opt-bisect-limit=N` finds an optional pass at fault, on either side.";

/// A pair that differs.
pub(super) struct Fault {
    pub(super) harm: Harm,
    pub(super) function: Option<String>,
    /// The phase and the harm, in words.
    pub(super) deed: String,
    /// The culprit's.
    pub(super) opcode: Option<String>,
    pub(super) text: String,
}

impl Fault {
    pub(super) fn new(phase: &PhaseCheck<'_>, mismatch: &Mismatch, text: String) -> Self {
        let [_, later] = phase.dumps();
        Self {
            harm: mismatch.harm(),
            function: later.function().map(String::from),
            deed: report::deed(later, mismatch),
            opcode: phase.culprit().map(|culprit| culprit.opcode().into()),
            text,
        }
    }
}

/// Something that kept pairs from being compared in full.
struct Hindrance {
    pairs: usize,
    /// Its node or its excuse in the first of them.
    example: String,
    lacks_meaning: bool,
}

#[derive(Default)]
pub(super) struct Summary {
    /// Whether any dump follows another of its block, changed or not.
    pub(super) has_pairs: bool,
    pub(super) faults: Vec<Fault>,
    proved: usize,
    sampled: usize,
    /// Over the pairs that were sampled.
    inputs: usize,
    partial: usize,
    unchecked: usize,
    hindrances: BTreeMap<String, Hindrance>,
    /// The lines of the dumps that are the only ones of their blocks.
    pub(super) lone_dumps: Vec<u64>,
    pub(super) omissions: Vec<Omission>,
    /// Whether the compiler's exit status said so, as it does of a crash that leaves no message.
    pub(super) has_failed: bool,
}

impl Summary {
    /// Counts a pair, unless it differs.
    pub(super) fn note(&mut self, phase: &PhaseCheck<'_>) {
        let Ok(comparison) = phase.result() else { return };
        match comparison.verdict() {
            Verdict::Agrees if comparison.is_proved() => self.proved += 1,
            Verdict::Agrees => {
                (self.sampled, self.inputs) = (self.sampled + 1, self.inputs + comparison.inputs())
            }
            Verdict::Partial => self.partial += 1,
            _ => self.unchecked += 1,
        }
        for obstacle in comparison.obstacles().iter().unique_by(|obstacle| obstacle.name()) {
            let place = format!("first at line {}", phase.dumps()[1].line());
            let example =
                [&place, obstacle.detail()].iter().filter(|part| !part.is_empty()).join(": ");
            self.hinder(
                obstacle.name().into(),
                Hindrance { pairs: 1, example, lacks_meaning: obstacle.lacks_meaning() },
            );
        }
    }

    fn hinder(&mut self, name: String, hindrance: Hindrance) {
        self.hindrances
            .entry(name)
            .and_modify(|known| known.pairs += hindrance.pairs)
            .or_insert(hindrance);
    }

    /// Adds that of a later block.
    pub(super) fn add(&mut self, other: Self) {
        self.has_pairs |= other.has_pairs;
        self.faults.extend(other.faults);
        self.proved += other.proved;
        self.sampled += other.sampled;
        self.inputs += other.inputs;
        self.partial += other.partial;
        self.unchecked += other.unchecked;
        self.lone_dumps.extend(other.lone_dumps);
        other.hindrances.into_iter().for_each(|(name, hindrance)| self.hinder(name, hindrance));
    }

    /// The first wrong value, or else the first of what is least harmless.
    pub(super) fn worst_fault(&self) -> Option<&Fault> {
        self.faults.iter().min_by_key(|fault| fault.harm)
    }

    /// New poison, and then new undefined behaviour.
    pub(super) fn lesser_faults(&self) -> impl Iterator<Item = &Fault> {
        self.faults
            .iter()
            .filter(|fault| fault.harm != Harm::Value)
            .sorted_by_key(|fault| fault.harm)
    }

    pub(super) fn status(&self) -> Status {
        if !self.faults.is_empty() {
            Status::Negative
        } else if self.partial + self.unchecked > 0 || self.gaps().next().is_some() {
            Status::Unchecked
        } else {
            Status::Done
        }
    }

    /// Each reason why work of the compiler has no pair of dumps, as a clause.
    pub(super) fn gaps(&self) -> impl Iterator<Item = String> {
        let and_more = |count: usize| {
            if count > 1 { format!(", and {} more", count - 1) } else { String::new() }
        };
        let by_kind = self.omissions.iter().into_group_map_by(|omission| omission.kind());
        let has_failed = self.has_failed && !by_kind.contains_key(&OmissionKind::Failure);
        let omitted =
            by_kind.into_iter().sorted_by_key(|(kind, _)| *kind).map(move |(kind, all)| {
                let function = all[0].function().map(|name| format!("{}, ", names::demangle(name)));
                let place = format!(
                    "{}line {}{}",
                    function.unwrap_or_default(),
                    all[0].line(),
                    and_more(all.len())
                );
                let what = match kind {
                    OmissionKind::Failure => "LLVM crashed or reported an error",
                    OmissionKind::Cut => "the log is cut short",
                    OmissionKind::GlobalIsel => {
                        "GlobalISel selected code without a DAG, which -global-isel=0 prevents"
                    }
                    OmissionKind::FastIsel => {
                        "FastISel selected code without a DAG, which -fast-isel=0 prevents"
                    }
                    _ => "a dump is missing",
                };
                format!("{what} ({place})")
            });
        let lone = self.lone_dumps.first().map(|line| {
            format!(
                "a dump is the only one of its block (line {line}{})",
                and_more(self.lone_dumps.len())
            )
        });
        has_failed.then(|| "LLVM crashed".into()).into_iter().chain(omitted).chain(lone)
    }

    fn verdict(&self) -> String {
        let are = |count: usize, one: &str, several: &str| match count {
            0 => None,
            1 => Some(format!("1 {one}")),
            _ => Some(format!("{count} {several}")),
        };
        let values = self.faults.len() - self.lesser_faults().count();
        let harms = [
            are(values, "phase changes a value", "phases change a value"),
            are(
                self.faults.len() - values,
                "phase adds poison or undefined behaviour",
                "phases add poison or undefined behaviour",
            ),
        ];
        let open = are(
            self.partial + self.unchecked,
            "pair was not compared in full",
            "pairs were not compared in full",
        );
        let gaps = open.into_iter().chain(self.gaps()).join("; ");
        match self.status() {
            Status::Negative if gaps.is_empty() => {
                format!("Wrong: {}.", harms.iter().flatten().join(", and "))
            }
            Status::Negative => {
                format!("Wrong: {}; besides, {gaps}.", harms.iter().flatten().join(", and "))
            }
            Status::Unchecked => format!("Not settled: no pair differs, but {gaps}."),
            _ if self.sampled > 0 => format!(
                "No pair differs: all were compared in full, {} of them only on samples.",
                self.sampled
            ),
            _ => "No pair differs: all are proved.".into(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { proved, sampled, partial, unchecked, .. } = *self;
        let differ = self.faults.len();
        writeln!(f, "Pairs of dumps: {}", differ + proved + sampled + partial + unchecked)?;
        write!(f, "  differ     {differ}\n  proved     {proved}\n  sampled    {sampled}")?;
        if let Some(inputs) = self.inputs.checked_div(sampled) {
            write!(f, ", on {inputs} inputs each on average, which is no proof")?;
        }
        writeln!(f, "\n  partial    {partial}\n  unchecked  {unchecked}")?;
        if !self.hindrances.is_empty() {
            writeln!(f, "In the way:")?;
        }
        let by_count =
            self.hindrances.iter().sorted_by_key(|(_, hindrance)| Reverse(hindrance.pairs));
        for (name, Hindrance { pairs, example, .. }) in by_count.take(MOST_OBSTACLES) {
            writeln!(f, "  {name} in {pairs}, {example}")?;
        }
        if self.hindrances.len() > MOST_OBSTACLES {
            writeln!(f, "  and {} more", self.hindrances.len() - MOST_OBSTACLES)?;
        }
        if self.hindrances.values().any(|hindrance| hindrance.lacks_meaning) {
            writeln!(f, "{HOW_TO_GIVE_A_MEANING}")?;
        }
        if self.hindrances.keys().any(|name| name.contains("target is not known")) {
            writeln!(f, "The log does not name its target, so --triple would check more.")?;
        }
        // Where LLVM has crashed or the log is not whole, that comes first.
        let is_elsewhere = |omission: &Omission| {
            matches!(omission.kind(), OmissionKind::GlobalIsel | OmissionKind::FastIsel)
        };
        if self.faults.is_empty() && !self.has_failed && self.omissions.iter().all(is_elsewhere) {
            writeln!(f, "{WHAT_IS_LEFT}")?;
        }
        writeln!(f, "{}", self.verdict())
    }
}
