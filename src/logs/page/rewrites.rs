//! A small picture of each rewrite that a log shows: the old nodes, the new, and their operands.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::json::{Json, object};
use super::pictures::{Entry, Pictures};
use super::witness::{Values, Witnesses};
use crate::dag::Node;
use crate::draw::card::{Card, cards};
use crate::ir::{Ids, Label};
use crate::logs::{Lineage, Position, Within};
use crate::read::{Dump, DumpKind, Event, Outline, Role, ids_in};

/// An operand's line is cut after so many characters, which have about 60 ids.
const MAX_CONTEXT_CHARS: usize = 400;

pub(super) struct Rewrites<'a> {
    dumps: &'a [Dump],
    /// The creations of nodes that a pass tried out and dropped.
    discarded: HashSet<Position>,
    witnesses: &'a Witnesses,
}

/// All that the log says from one visited node to the next.
struct Rewrite<'a> {
    events: &'a [Event],
    /// If the visited node stays, the line that next shows it.
    survivor: Option<String>,
    /// For the old nodes, and for the new ones.
    values: Option<&'a [Values; 2]>,
}

/// A node's card, and for each operand that has an id, the card that says only that.
struct Line {
    card: Card,
    operands: Vec<Option<(Card, u32)>>,
}

/// How each node read when it was last seen, by its id.
struct Latest<'a> {
    dump: &'a Dump,
    cards: HashMap<String, Card>,
    /// Lines that are newer than the cards, and are parsed only if they are needed.
    events: HashMap<String, &'a Event>,
}

impl<'a> Rewrites<'a> {
    pub(super) fn new(dumps: &'a [Dump], lineage: &Lineage, witnesses: &'a Witnesses) -> Self {
        let discarded = lineage.nodes.iter().filter(|node| node.is_discarded);
        let discarded =
            discarded.filter_map(|node| Some(node.versions.first()?.position)).collect();
        Self { dumps, discarded, witnesses }
    }

    /// Those that lead to a dump, if there are any. An excerpt has them all at its first line.
    pub(super) fn of_stage(&self, stage: usize, pictures: &mut Pictures) -> Json {
        let dump = &self.dumps[stage];
        let all: Cow<'_, [Event]> = match dump.kind() {
            DumpKind::Node if stage > 0 => return Json::Null,
            DumpKind::Node => {
                self.dumps.iter().flat_map(|dump| dump.events.iter().cloned()).collect()
            }
            _ => Cow::Borrowed(&dump.events),
        };
        if !all.iter().any(is_visit) {
            return Json::Null;
        }
        // Only the next dump shows a node whose creation was not logged. An address may be another's by then.
        let after = Some(dump).filter(|dump| dump.dag().message_ids() == Ids::Persistent);
        let dumps = after.into_iter().chain(self.dumps[..stage].last());
        let known = dumps.flat_map(|dump| cards(&dump.dag().svg())).filter(|card| card.is_shown);
        let cards =
            known.map(|card| (card.id.clone(), as_context(Card { group: None, ..card }))).collect();
        let mut latest = Latest { dump, cards, events: HashMap::new() };
        let (mut rewrites, mut start) = (Vec::new(), 0);
        let survivors = Survivors::new(&all, dump);
        for events in all.chunk_by(|_, next| !is_visit(next)) {
            let is_work = |(at, event): (usize, &Event)| match event.role {
                Role::Result | Role::Replacement | Role::Selected => true,
                Role::Created => {
                    !self.discarded.contains(&Position { stage, within: Within::Event(at) })
                        && !is_leaf(event, dump)
                }
                _ => false,
            };
            let values = self.witnesses.rewrites.get(&events[0].line);
            if is_visit(&events[0]) && (values.is_some() || (start..).zip(events).any(is_work)) {
                let rewrite = Rewrite { events, survivor: survivors.next_line(events), values };
                rewrites.push(draw(&rewrite, &mut latest, pictures));
            }
            latest.events.extend(events.iter().map(|event| (event.label.to_string(), event)));
            start += events.len();
        }
        Json::from_iter(rewrites)
    }
}

/// Where the nodes of a phase are seen again.
struct Survivors<'a> {
    visits: HashMap<Label, Vec<&'a Event>>,
    dump: &'a Dump,
    in_dump: HashMap<Label, Node<'a>>,
}

impl<'a> Survivors<'a> {
    fn new(events: &'a [Event], dump: &'a Dump) -> Self {
        let mut visits: HashMap<Label, Vec<&Event>> = HashMap::new();
        for event in events.iter().filter(|event| is_visit(event)) {
            visits.entry(event.label).or_default().push(event);
        }
        let whole =
            dump.dag().nodes().filter(|node| node.is_shown() && dump.kind() == DumpKind::Dump);
        Self {
            visits,
            dump,
            in_dump: whole.filter_map(|node| Some((node.label()?, node))).collect(),
        }
    }

    /// The next line of a rewrite's visited node, if nothing replaces it and it is seen again. After
    /// `Promote integer operand`, for one, a node can stay and only have a new operand.
    fn next_line(&self, events: &[Event]) -> Option<String> {
        let subject = &events[0];
        let replaces = |event: &Event| match event.role {
            Role::Result | Role::Selected => true,
            Role::Replaced => event.label == subject.label,
            _ => false,
        };
        if events.iter().any(replaces) {
            return None;
        }
        let visits = &self.visits[&subject.label];
        let line = match visits.get(visits.partition_point(|visit| visit.line <= subject.line)) {
            Some(visit) => visit.text.to_string(),
            None => self.dump.dag().quote(self.in_dump.get(&subject.label)?.index),
        };
        // An address can be another node's by then.
        let name = |text| Outline::parse(text, self.dump.dag().conventions()).map(|node| node.name);
        (name(&line) == name(&subject.text)).then_some(line)
    }
}

fn is_visit(event: &Event) -> bool {
    event.role.is_visit()
}

fn is_leaf(event: &Event, dump: &Dump) -> bool {
    Outline::parse(&event.text, dump.dag().conventions())
        .is_none_or(|node| node.operands.is_empty())
}

/// What the log says has taken a node's place. Where it says nothing, or only what took the place of
/// some results, as the type legalizer does, these are all the new nodes.
fn results(events: &[Event]) -> HashSet<Label> {
    let is_logged =
        |event: &Event| matches!(event.role, Role::Result | Role::Replacement | Role::Selected);
    let has_all = events[0].role != Role::Retyped && events.iter().any(is_logged);
    let results =
        events.iter().filter(|event| is_logged(event) || !has_all && event.role == Role::Created);
    results.map(|event| event.label).collect()
}

fn draw(rewrite: &Rewrite<'_>, latest: &mut Latest<'_>, pictures: &mut Pictures) -> Json {
    let Rewrite { events, survivor, values } = rewrite;
    let is_old = |event: &Event| is_visit(event) || event.role == Role::Replaced;
    let shown =
        events.iter().filter(|event| event.role != Role::Created || !is_leaf(event, latest.dump));
    let (old, new): (Vec<_>, Vec<_>) = shown.partition(|event| is_old(event));
    // A new node can be logged again as the result, by then with its flags.
    let last_lines: HashMap<_, _> = new.iter().map(|event| (event.label, *event)).collect();
    let old = old.into_iter().unique_by(|event| event.label).collect_vec();
    // The layout starts from the last box, on the left. An operand must come before its user, though.
    let operands = old.iter().chain(&new).flat_map(|event| ids_in(&event.text).skip(1));
    let operands: HashSet<_> = operands.map(|(_, label)| label).collect();
    let (first, last): (Vec<_>, Vec<_>) =
        old.into_iter().rev().partition(|event| operands.contains(&event.label));
    let new = new.iter().map(|event| event.label).unique().map(|label| last_lines[&label]);

    let results = results(events);
    let has_result = events.iter().any(|event| matches!(event.role, Role::Result | Role::Selected));
    let replaced = events
        .iter()
        .find(|event| event.role == Role::Replaced && !has_result)
        .map(|event| event.label);
    let entry = |card: Card, event: &Event| {
        let mut entry = card.into();
        values.inspect(|values| values[usize::from(!is_old(event))].show_on(&mut entry));
        entry
    };
    let (mut entries, mut changes) = (Vec::<Entry>::new(), Vec::new());
    let mut positions: HashMap<String, usize> = HashMap::new();
    for event in first.into_iter().chain(new).chain(last) {
        let Some(Line { mut card, operands }) = latest.line(event) else { continue };
        for (operand, unseen) in card.operands.iter_mut().zip(operands) {
            let Some((unseen, result)) = unseen else { continue };
            let def = *positions.entry(unseen.id.clone()).or_insert_with(|| {
                entries.push(entry(latest.context(&unseen.id).unwrap_or(unseen), event));
                entries.len() - 1
            });
            *operand = entries[def].card.port_of(result).map(|port| (def, port));
        }
        let text = Some(pictures.texts.number(&*event.text));
        let later = survivor.as_deref().filter(|_| event.line == events[0].line);
        let (before, after) = match is_old(event) {
            true => (text, later.map(|line| pictures.texts.number_of(line))),
            false => (None, text),
        };
        let is_result = (before.is_none() && results.contains(&event.label)).then_some(true);
        let is_replaced = (before.is_some() && replaced == Some(event.label)).then_some(true);
        let change = object! { before: before, after: after, node: entries.len(), isResult: is_result, isReplaced: is_replaced };
        // A rule has its old node and its new one on one line, and the old one must come first.
        changes.push(((event.line, !is_old(event)), change));
        positions.insert(card.id.clone(), entries.len());
        entries.push(entry(card, event));
    }

    object! {
        line: events[0].line,
        fault: values.map(|[old, _]| old.fault),
        lastLine: events.last().map(|event| event.line),
        rule: events.iter().find_map(|event| event.rule.as_deref()),
        changes: Json::from_iter(changes.into_iter().sorted_by_key(|(place, _)| *place).map(|(_, change)| change)),
        picture: pictures.draw(&entries, None).0,
    }
}

impl Latest<'_> {
    fn line(&self, event: &Event) -> Option<Line> {
        let dag = self.dump.dag_of(event);
        let cards = cards(&dag.svg());
        let own = cards.iter().find(|card| card.is_root)?;
        let operand =
            |(def, port): (usize, usize)| (cards[def].clone(), cards[def].results[port].result);
        let operands = own.operands.iter().map(|value| value.map(operand)).collect();
        Some(Line { card: unwired(own.clone()), operands })
    }

    fn context(&mut self, id: &str) -> Option<Card> {
        if let Some(event) = self.events.remove(id) {
            self.cards.remove(id);
            self.cards.insert(id.into(), as_context(self.line(event)?.card));
        }
        self.cards.get(id).cloned()
    }
}

/// A wide node can be an operand in every rewrite, and must not take its whole size in each.
fn as_context(card: Card) -> Card {
    match card.line.char_indices().nth(MAX_CONTEXT_CHARS) {
        Some((end, _)) => {
            let line = format!("{}\u{2026}", &card.line[..end]);
            Card { line, operands: Vec::new(), is_root: false, ..card }
        }
        None => unwired(card),
    }
}

fn unwired(mut card: Card) -> Card {
    card.operands.fill(None);
    Card { is_root: false, ..card }
}
