//! A section's graph, which is built when it is first needed.

use std::sync::{Arc, OnceLock};

use super::error::Diagnostic;
use super::section::{Row, Section};
use super::{link, repair};
use crate::dag::Dag;

/// A graph, and what is wrong with the text that it was read from.
#[derive(Clone)]
pub(super) struct Parsed {
    pub(super) dag: Dag,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// A clean section is parsed once. Only one with a line that was refused is mended and parsed again.
pub(super) fn parse(section: &Section) -> Parsed {
    if section.conventions().has_own_syntax {
        let mut linked = link::link_own(section);
        linked.diagnostics.extend(repair::bad_bytes_warning(section));
        return Parsed { dag: linked.dag, diagnostics: linked.diagnostics };
    }
    if section.rows.iter().all(Row::is_node) {
        let mut linked = link::link(section, Vec::new());
        if linked.is_complete {
            linked.diagnostics.extend(repair::bad_bytes_warning(section));
            return Parsed { dag: linked.dag, diagnostics: linked.diagnostics };
        }
    }
    let mut diagnostics = Vec::new();
    let mended = repair::mend(section, &mut diagnostics);
    diagnostics.extend(repair::bad_bytes_warning(&mended));
    let mut linked = link::link(&mended, diagnostics);
    linked.diagnostics.sort_by_cached_key(Diagnostic::line);
    Parsed { dag: linked.dag, diagnostics: linked.diagnostics }
}

/// The graph of one dump. A third of a log's dumps repeat the one before to the letter, and share
/// its graph.
#[derive(Default)]
pub(super) struct LazyGraph {
    /// The graph of a text without diagnostics, or `None` once the text is known to have some.
    shared: Arc<OnceLock<Option<Dag>>>,
    /// Diagnostics have line numbers, so a dump that has any is parsed for itself.
    own: OnceLock<Box<Parsed>>,
}

impl LazyGraph {
    /// The graph for another section with the same text.
    pub(super) fn share(&self) -> Self {
        Self { shared: self.shared.clone(), own: OnceLock::new() }
    }

    pub(super) fn get(&self, section: &Section) -> (&Dag, &[Diagnostic]) {
        let shared = self.shared.get_or_init(|| {
            let parsed = parse(section);
            if parsed.diagnostics.is_empty() {
                return Some(parsed.dag);
            }
            self.own.get_or_init(|| parsed.into());
            None
        });
        if let Some(dag) = shared {
            return (dag, &[]);
        }
        let own = self.own.get_or_init(|| parse(section).into());
        (&own.dag, &own.diagnostics)
    }

    pub(super) fn into_dag(self, section: &Section) -> Dag {
        let unshared = Arc::into_inner(self.shared).and_then(OnceLock::into_inner).flatten();
        let built = unshared.or_else(|| Some(self.own.into_inner()?.dag));
        built.unwrap_or_else(|| parse(section).dag)
    }
}

impl Clone for LazyGraph {
    /// A clone that is made before parsing builds its own graph, on whichever thread it goes to.
    fn clone(&self) -> Self {
        let shared = if self.shared.get().is_some() { self.shared.clone() } else { Arc::default() };
        Self { shared, own: self.own.clone() }
    }
}
