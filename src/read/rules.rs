//! Giving their nodes' lines to the events of rules that were logged with ids alone.

use hashbrown::HashMap;

use super::section::Section;
use super::syntax::{Event, Role};
use crate::ir::Label;

/// A rule's old node is looked for in the dump `before` it, and its new node in the one `after` it.
/// A node that is inline, or that was made and replaced in one pass, has a line in neither.
pub(super) fn complete_events(events: &mut [Event], before: &Section, after: &Section) {
    let mut bare = events.iter_mut().filter(|event| !event.text.contains(' ')).peekable();
    if after.conventions().has_llvm_names || bare.peek().is_none() {
        return;
    }
    let [before, after] = [before, after].map(lines_by_id);
    for event in bare {
        let dumps = if event.role == Role::Result { [&after, &before] } else { [&before, &after] };
        event.text = match dumps.into_iter().find_map(|lines| lines.get(&event.label)) {
            Some(line) => (*line).into(),
            None => format!("{}: () = <<in no dump>>", event.label).into(),
        };
    }
}

fn lines_by_id(section: &Section) -> HashMap<Label, &str> {
    let lines = section.nodes().map(|row| section.readable_text(row));
    lines.filter_map(|line| Some((Label::scan_any(line.as_bytes())?.0, line))).collect()
}
