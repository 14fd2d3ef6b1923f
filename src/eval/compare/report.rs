//! What a comparison has found.

use std::fmt;

use itertools::Itertools;

use super::Reading;
use crate::dag::Node;
use crate::eval::inputs::Input;
use crate::eval::values::Values;
use crate::ir::Label;

/// How a comparison of two DAGs has come out. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Every output was compared, and is right: on all inputs if it [is proved](Comparison::is_proved),
    /// and else on each that was tried.
    Agrees,
    /// Some outputs could not be compared, and the others were the same.
    Partial,
    /// No output could be compared.
    Unchecked,
    /// On some input, the new DAG does what the old one does not allow.
    Differs,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How much of two DAGs was compared without finding a difference.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub(crate) verdict: Verdict,
    pub(crate) is_proved: bool,
    pub(super) inputs: usize,
    pub(super) blockers: Vec<String>,
    pub(super) obstacles: Vec<Obstacle>,
}

impl Comparison {
    /// It is `Agrees` without obstacles, and else `Partial` if anything `was_compared`.
    pub(crate) fn new(obstacles: Vec<Obstacle>, was_compared: bool, inputs: usize) -> Self {
        let obstacles = obstacles
            .into_iter()
            .sorted_by(|a, b| a.name.cmp(&b.name))
            .dedup_by(|a, b| a.name == b.name)
            .collect_vec();
        let verdict = match obstacles.is_empty() {
            true => Verdict::Agrees,
            false if was_compared => Verdict::Partial,
            false => Verdict::Unchecked,
        };
        Self {
            verdict,
            is_proved: false,
            inputs,
            blockers: obstacles.iter().map(|obstacle| obstacle.name.clone()).collect(),
            obstacles,
        }
    }

    /// Nothing was compared, for a reason that is in brackets.
    pub(crate) fn unchecked(reason: &str) -> Self {
        Self::new(vec![Obstacle::new(reason, String::new())], false, 0)
    }

    /// Whether the old DAG is poison, or has undefined behaviour, on every input.
    pub(crate) fn is_vacuous(&self) -> bool {
        self.blockers.iter().any(|name| name.ends_with("on every input)"))
    }

    /// Whether the DAGs agree on all inputs, and not only on some that were drawn.
    pub fn is_proved(&self) -> bool {
        self.is_proved
    }

    /// Each of the [blockers](Self::blockers), with the first place where it stands in the way.
    pub fn obstacles(&self) -> &[Obstacle] {
        &self.obstacles
    }

    /// Any but [`Verdict::Differs`].
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// How many sets of inputs were tried, without those on which the old DAG has undefined behaviour.
    /// A proof needs none.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// What kept outputs from being compared: opcodes, and reasons in brackets such as
    /// `(the target is not known)`.
    pub fn blockers(&self) -> &[String] {
        &self.blockers
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verdict {
            Verdict::Agrees if self.is_proved => f.write_str("proved for all inputs"),
            Verdict::Agrees if self.inputs == 0 => f.write_str(
                "agrees on the orders of accesses, vector lengths or inputs that were given or tried, \
                 which is no proof",
            ),
            Verdict::Agrees => write!(f, "agrees on {} inputs, which is no proof", self.inputs),
            verdict => write!(
                f,
                "{verdict}, since these stand in the way: {}",
                self.obstacles.iter().format("; ")
            ),
        }
    }
}

/// What has kept some outputs from being compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    name: String,
    detail: String,
    lacks_meaning: bool,
}

impl Obstacle {
    pub(super) fn new(name: &str, detail: String) -> Self {
        Self { name: name.into(), detail, lacks_meaning: false }
    }

    pub(super) fn at(name: &str, node: Node<'_>) -> Self {
        Self::new(name, node.dag.quote_as_seen(node.index))
    }

    pub(super) fn of_node(node: Node<'_>, lacks_meaning: bool) -> Self {
        Self { lacks_meaning, ..Self::at(node.name(), node) }
    }

    /// An opcode, or a reason in brackets.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The node's line, or an excuse such as "right only if t3 and t4 never overlap". It may be empty.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// Whether it is a node that a [meaning](crate::Evaluator::meanings) would take out of the way.
    pub fn lacks_meaning(&self) -> bool {
        self.lacks_meaning
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail.is_empty() {
            f.write_str(&self.name)
        } else {
            write!(f, "{}: {}", self.name, self.detail)
        }
    }
}

/// What is wrong with a new DAG, the worst first. It displays as `value`, `poison` or `undefined-behavior`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Harm {
    /// An output has other bits, whatever flags such as `nsw` promise.
    Value,
    /// An output is poison, or follows from poison, where the old one is not.
    Poison,
    /// It has undefined behaviour where the old DAG has none.
    UndefinedBehavior,
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Value => "value",
            Self::Poison => "poison",
            Self::UndefinedBehavior => "undefined-behavior",
        })
    }
}

/// Inputs on which a new DAG does what the old one does not allow.
///
/// It displays as the inputs, both results, and both DAGs with their values. So does `Debug`, so that
/// `unwrap()` shows them.
#[derive(Clone)]
pub struct Mismatch(pub(crate) Box<Witness>);

#[derive(Clone)]
pub(crate) struct Witness {
    pub(crate) harm: Harm,
    pub(crate) given: Vec<Input>,
    pub(crate) reading: Reading,
    pub(super) differences: Vec<Difference>,
    /// The nodes that give those outputs.
    pub(crate) sources: Vec<Label>,
    /// Of the old and the new DAG.
    pub(crate) values: [Values; 2],
    pub(super) dumps: [String; 2],
}

/// One output that the new DAG has wrong.
#[derive(Clone, PartialEq)]
pub(super) struct Difference {
    pub(super) output: String,
    pub(super) old: String,
    pub(super) new: String,
}

impl Mismatch {
    /// The worst that was found to be wrong.
    pub fn harm(&self) -> Harm {
        self.0.harm
    }

    /// Each input that either DAG reads, as [`Evaluator::set`](crate::Evaluator::set) takes it.
    pub fn inputs(&self) -> impl Iterator<Item = String> {
        self.0.given.iter().map(Input::to_string)
    }

    /// Each output that differs: what it is, its old value and its new one.
    pub fn outputs(&self) -> impl Iterator<Item = [&str; 3]> {
        self.0
            .differences
            .iter()
            .map(|Difference { output, old, new }| [output, old, new].map(String::as_str))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.given[..] {
            [] => writeln!(f, "for any input")?,
            given => writeln!(f, "for {}", given.iter().format(" "))?,
        }
        for [output, old, new] in self.outputs() {
            writeln!(f, "{output} was {old}, and is {new}")?;
        }
        let [old, new] = &self.0.dumps;
        write!(f, "\nBefore:\n{}\n\nAfter:\n{}", old.trim_end(), new.trim_end())
    }
}

impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Mismatch {}
