//! What a comparison has found.

use std::fmt;

use itertools::Itertools;

use super::outputs::Difference;
use super::trial::Case;
use crate::eval::Input;

/// How a comparison of two DAGs has come out. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Every output was compared, and was the same on each input that was tried. That is no proof.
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
    pub(crate) inputs: usize,
    pub(crate) blockers: Vec<String>,
}

impl Comparison {
    /// Any but [`Verdict::Differs`].
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// How many sets of inputs were tried, without those on which the old DAG has undefined behaviour.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// What kept outputs from being compared: opcodes, and reasons in brackets such as
    /// `(the target is not known)`.
    pub fn blockers(&self) -> &[String] {
        &self.blockers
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
    pub(crate) given: Vec<Input>,
    pub(crate) case: Case,
    pub(super) differences: Vec<Difference>,
    /// The old and the new DAG, with their values.
    pub(super) dumps: [String; 2],
}

impl Mismatch {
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
