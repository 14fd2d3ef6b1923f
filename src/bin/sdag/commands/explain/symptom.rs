//! What makes two failures the same, across front ends, versions and changes to the input.

use selection_dag::{Explanation, FailureKind, Reader};
use serde::{Deserialize, Serialize};

pub(super) fn failures_in(output: &str) -> Vec<Explanation> {
    // A run's output is text within the reader's limits, unless it starts like an archive.
    Explanation::all(&mut Reader::new(output.as_bytes())).unwrap_or_default()
}

/// A failure in a few words, without ids, addresses, places or the name of the program.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Symptom(pub(super) String);

impl Symptom {
    pub(super) fn of(failure: &Explanation) -> Self {
        if failure.kind() == FailureKind::CannotSelect
            && let Some(node) = failure.node()
        {
            let types = node.type_names().collect::<Vec<_>>().join(",");
            return Self(format!("Cannot select: {types} = {}", node.name()));
        }
        let mut message = failure.message();
        if message.contains("Stack dump:") {
            return Self(format!("Crash in {}", failure.pass().unwrap_or("an unknown pass")));
        }
        let lead = if message.contains(": in function ") { "): " } else { "error: " };
        for lead in [lead, "error in backend: ", "LLVM ERROR: "] {
            message = message.split_once(lead).map_or(message, |(_, rest)| rest);
        }
        message = &message[message.find("Assertion ").unwrap_or(0)..];
        // GlobalISel prints virtual registers, and then the function.
        let message = message.split(" (in function").next().unwrap_or(message);
        let is_register = |word: &&str| {
            word.strip_prefix('%')
                .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        };
        Self(message.split(' ').filter(|word| !is_register(word)).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn is_in(&self, output: &str) -> bool {
        // Versions of LLVM differ in capitals, and in the mark that ends a message.
        let words = |Self(text): &Self| text.trim_end_matches(['.', '!']).to_lowercase();
        failures_in(output).iter().any(|failure| words(&Self::of(failure)) == words(self))
    }
}
