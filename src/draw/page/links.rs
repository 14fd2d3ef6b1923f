//! Which node of a block came from which, for the page to walk.

use super::json::{Json, object};
use super::pictures::Numbering;
use crate::compare::{End, History, Link, LinkKind, LoggedIndex, Position, Version};
use crate::sort;

/// Each node's links are together, the one that stands for it first.
pub(super) fn write(history: &History, texts: &mut Numbering<String>) -> Json {
    let (dumps, lineage) = (history.dumps(), history.lineage());
    let event = |position: Position| position.event(dumps);
    // The event that shows the link, or else the nearest line that shows the node.
    let mut text = |life: LoggedIndex, logged: Option<Position>, version: Option<&Version>| {
        let in_event = logged.or(version.map(|it| it.position)).and_then(event);
        let in_dump =
            || version.and_then(|it| Some(dumps[it.position.stage].dag().quote(it.in_dump?)));
        let line = in_event.map(|it| it.text.to_string()).or_else(in_dump);
        texts.number(line.unwrap_or_else(|| lineage[life].label.to_string()))
    };
    let lives = || (0..lineage.nodes.len()).map(LoggedIndex);
    let ranked =
        |life| sort::sorted(lineage.kept_successors(life), |link| link.rank()).into_iter().rev();
    let links = lives().flat_map(ranked).map(|link| {
        let Link { source, successor, position, subject, .. } = *link;
        let logged = subject.map(|_| position);
        object! {
            source: source.0,
            successor: successor.0,
            kind: match link.kind {
                LinkKind::Replaced => "replaced",
                LinkKind::Expanded => "part",
                LinkKind::Folded => "folded",
            },
            isOwn: link.is_own,
            stage: position.stage,
            line: logged.and_then(event).map(|event| event.line),
            before: text(source, subject, lineage[source].version_before(position)),
            after: text(successor, logged, lineage[successor].version_from(position)),
        }
    });
    let ends = lives().filter_map(|life| {
        let (stage, end) = lineage[life].end.filter(|_| !lineage[life].is_discarded)?;
        Some(object! { life: life.0, stage: stage, isLost: end == End::Lost })
    });
    let morphs = lives().flat_map(|life| {
        let positions =
            lineage[life].versions.iter().filter(|it| it.is_morph).map(|it| it.position);
        positions.map(
            move |at| object! { life: life.0, stage: at.stage, line: event(at).map(|it| it.line) },
        )
    });
    object! {
        links: Json::from_iter(links),
        morphs: Json::from_iter(morphs),
        ends: Json::from_iter(ends),
    }
}
