//! Which node of a block came from which, for the page to walk.

use super::json::{Json, object};
use super::pictures::Numbering;
use crate::compare::{End, History, LifeIndex, Link, LinkKind, Moment, Sighting};
use crate::sort;

/// Each node's links are together, the one that stands for it first.
pub(super) fn write(history: &History, texts: &mut Numbering<String>) -> Json {
    let (dumps, lineage) = (history.dumps(), history.lineage());
    let event = |moment: Moment| moment.event(dumps);
    // The event that shows the link, or else the nearest line that shows the node.
    let mut text = |life: LifeIndex, logged: Option<Moment>, sighting: Option<&Sighting>| {
        let in_event = logged.or(sighting.map(|it| it.moment)).and_then(event);
        let in_dump = || sighting.and_then(|it| Some(dumps[it.moment.stage].dag().quote(it.node?)));
        let line = in_event.map(|it| it.text.to_string()).or_else(in_dump);
        texts.number(line.unwrap_or_else(|| lineage[life].label.to_string()))
    };
    let lives = || (0..lineage.lives.len()).map(LifeIndex);
    let ranked =
        |life| sort::sorted(lineage.kept_successors(life), |link| link.rank()).into_iter().rev();
    let links = lives().flat_map(ranked).map(|link| {
        let Link { source, successor, moment, subject, .. } = *link;
        let logged = subject.map(|_| moment);
        object! {
            source: source.0,
            successor: successor.0,
            kind: match link.kind {
                LinkKind::Replaced => "replaced",
                LinkKind::Part => "part",
                LinkKind::Folded => "folded",
            },
            isOwn: link.is_own,
            stage: moment.stage,
            line: logged.and_then(event).map(|event| event.line),
            before: text(source, subject, lineage[source].sighting_before(moment)),
            after: text(successor, logged, lineage[successor].sighting_from(moment)),
        }
    });
    let ends = lives().filter_map(|life| {
        let (stage, end) = lineage[life].end.filter(|_| !lineage[life].is_discarded)?;
        Some(object! { life: life.0, stage: stage, isLost: end == End::Lost })
    });
    let morphs = lives().flat_map(|life| {
        let moments = lineage[life].sightings.iter().filter(|it| it.is_morph).map(|it| it.moment);
        moments.map(
            move |at| object! { life: life.0, stage: at.stage, line: event(at).map(|it| it.line) },
        )
    });
    object! {
        links: Json::from_iter(links),
        morphs: Json::from_iter(morphs),
        ends: Json::from_iter(ends),
    }
}
