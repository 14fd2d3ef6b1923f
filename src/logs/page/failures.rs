//! What the panel says of a crash or a miscompile.

use super::json::{Json, object};
use crate::logs::explain::{Explanation, FindingKind};
use crate::read::{Dump, FailureKind};

#[derive(Default)]
pub(super) struct Failure {
    pub(super) line: u64,
    pub(super) message: String,
    pub(super) details: Vec<(&'static str, String)>,
    /// The node that failed and its operands, as text.
    pub(super) tree: Option<String>,
    pub(super) sections: Vec<Json>,
    /// Where the page opens for it.
    pub(super) place: Option<Place>,
    pub(super) links: Vec<Link>,
    pub(super) is_error: bool,
    /// What shows a miscompile, and for each wrong output its name, its old value and its new one.
    pub(super) inputs: Option<String>,
    pub(super) outputs: Vec<Json>,
}

pub(super) struct Place {
    /// The key of a DAG.
    pub(super) dag: String,
    /// The first line of one of the rewrites that lead to it.
    pub(super) rewrite_line: Option<u64>,
    pub(super) node: Option<String>,
    /// The line of the miscompile whose values are wanted.
    pub(super) fault: Option<u64>,
}

pub(super) struct Link {
    pub(super) text: String,
    pub(super) place: Place,
}

impl Place {
    pub(super) fn of_dump(dump: &Dump) -> Self {
        Self { dag: dump.index().to_string(), rewrite_line: None, node: None, fault: None }
    }
}

impl Failure {
    /// With the lines of `sdag explain`.
    pub(super) fn new(function: &str, failure: &Explanation, place: Option<Place>) -> Self {
        let kinds = [
            (FindingKind::Fact, "facts"),
            (FindingKind::Guess, "guesses"),
            (FindingKind::Advice, "advice"),
        ];
        let section = |(kind, name): (FindingKind, &str)| {
            let findings = failure.findings().iter().filter(|finding| finding.kind() == kind);
            let items = Json::from_iter(findings.map(ToString::to_string));
            object! { name: name, heading: failure.heading(kind), items: items }
        };
        // The node's line has a place of its own, with other ids if the input has addresses.
        let message = match (failure.kind(), failure.node()) {
            (FailureKind::CannotSelect, Some(node)) => format!("Cannot select {}", node.name()),
            (FailureKind::Unfinished, _) => "The text ends at this node".into(),
            _ => failure.message().into(),
        };
        let function = (!function.is_empty()).then(|| ("Function", function.into()));
        Self {
            line: failure.line(),
            message,
            details: function.into_iter().chain(failure.details()).collect(),
            tree: failure.operand_tree(false),
            sections: kinds.map(section).into(),
            place,
            is_error: failure.kind() != FailureKind::Unfinished,
            ..Self::default()
        }
    }
}

impl From<Place> for Json {
    fn from(Place { dag, rewrite_line, node, fault }: Place) -> Self {
        object! { dag: dag, rewriteLine: rewrite_line, node: node, fault: fault }
    }
}

impl From<Failure> for Json {
    fn from(failure: Failure) -> Self {
        let detail = |(name, text): (&str, String)| Self::from_iter([name, &text]);
        let link = |Link { text, place }| object! { text: text, target: place };
        object! {
            line: failure.line,
            message: failure.message,
            details: Self::from_iter(failure.details.into_iter().map(detail)),
            tree: failure.tree,
            sections: Self::from_iter(failure.sections),
            target: failure.place,
            links: Self::from_iter(failure.links.into_iter().map(link)),
            isError: failure.is_error,
            inputs: failure.inputs,
            outputs: Self::from_iter(failure.outputs),
        }
    }
}
