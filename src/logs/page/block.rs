//! One block of the page: its phases, and what each of them changed.

use hashbrown::HashMap;
use itertools::Itertools;

use super::json::{Json, object};
use super::pictures::{Entry, Numbering, Pictures};
use super::rewrites::Rewrites;
use super::traces;
use super::witness::{Values, Witnesses};
use crate::dag::{Node, NodeId, NodeIndex, NodeTable};
use crate::diff::DiffOptions;
use crate::draw::card::cards;
use crate::draw::layout::{Earlier, Layout};
use crate::ir::Ids;
use crate::logs::{Description, History, Lineage, LoggedIndex};
use crate::read::{Dump, DumpKind};

/// Which of the block's logged nodes each node of one dump is.
type Identities = NodeTable<Option<LoggedIndex>>;

/// The last picture, for the next to keep to.
struct Drawn {
    stage: usize,
    has_values: bool,
    layout: Layout,
    entries: Vec<Entry>,
}

struct Block<'a> {
    /// All blocks have much the same words for their nodes, so the page has each line once.
    words: &'a mut Numbering<String>,
    shared: Pictures,
    pictures: Vec<Json>,
    phases: Vec<Json>,
    last: Option<Drawn>,
}

/// The dumps that `history` has kept. What they changed is judged by all that the block had.
/// A `failure` is the DAG of an explanation, which comes after them all.
pub(super) fn of_history(
    history: &History,
    witnesses: &Witnesses,
    failure: Option<&Dump>,
    words: &mut Numbering<String>,
) -> Json {
    let whole = history.unfiltered();
    let lineage = whole.lineage();
    let extended =
        failure.map(|failure| whole.dumps().iter().chain([failure]).cloned().collect_vec());
    let dumps = extended.as_deref().unwrap_or(whole.dumps());
    let mut kept =
        history.dumps().iter().chain(failure).map(|dump| (dump.index(), dump.line())).peekable();
    let rewrites = Rewrites::new(dumps, lineage, witnesses);
    let mut block = Block::new(words);
    for (stage, dump) in dumps.iter().enumerate() {
        if kept.next_if_eq(&(dump.index(), dump.line())).is_some() {
            let rewrites = rewrites.of_stage(stage, &mut block.shared);
            block.add_phase(dumps, stage, lineage, rewrites, witnesses);
        }
    }
    let traces = traces::write(whole, &mut block.shared.texts);
    let names = whole.dumps().iter().map(stage_name).chain(failure.map(|_| "failure".into()));
    block.finish(names.collect(), traces)
}

/// A DAG that an explanation is about, with the ids that the explanation uses.
pub(super) fn of_failure(dump: &Dump, words: &mut Numbering<String>) -> Json {
    let mut block = Block::new(words);
    block.draw(dump, 0, Ids::Persistent, None, None);
    block.phases.push(
        object! { stage: 0_usize, picture: 0_usize, line: dump.line(), nodes: dump.node_count() },
    );
    let name = dump.phase().map_or("failure".into(), ToString::to_string);
    block.finish(Json::from_iter([name]), Json::Null)
}

/// A crash has the short ids that `sdag explain` shows, in place of a release build's addresses.
pub(super) fn ids_of(dump: &Dump) -> Ids {
    if dump.kind() == DumpKind::CannotSelect { Ids::Persistent } else { dump.dag().message_ids() }
}

pub(super) fn short_id(dump: &Dump, node: NodeId) -> String {
    dump.dag().display_value(node.value(0)).ids(Ids::Persistent).to_string()
}

/// It has no ids, so that like nodes share their lines.
fn in_words(node: Node<'_>) -> Vec<String> {
    if !node.is_shown() || !node.dag.conventions().has_llvm_names {
        return Vec::new();
    }
    let description = Description::of(node);
    let parts = description.parts().map(|(name, _, text)| format!("{name}: {text}"));
    [description.summary().into()].into_iter().chain(parts).collect()
}

fn stage_name(dump: &Dump) -> String {
    match dump.phase() {
        Some(phase) => phase.to_string(),
        None if dump.kind() == DumpKind::CannotSelect => "cannot-select".into(),
        None => format!("line {}", dump.line()),
    }
}

/// A crash's tree is no part of a history. Its nodes are those that the dump before has by the same
/// id and opcode.
fn identities_in_crash(crash: &Dump, before: &Dump, identities: &Identities) -> Identities {
    let known =
        before.dag().nodes().map(|node| ((node.label(), node.name()), identities[node.index]));
    let known: HashMap<_, _> = known.collect();
    let mut found = crash.dag().table(None);
    for node in crash.dag().nodes() {
        found[node.index] = known.get(&(node.label(), node.name())).copied().flatten();
    }
    found
}

impl<'a> Block<'a> {
    fn new(words: &'a mut Numbering<String>) -> Self {
        let (shared, pictures, phases, last) = Default::default();
        Self { words, shared, pictures, phases, last }
    }

    fn add_phase(
        &mut self,
        dumps: &[Dump],
        stage: usize,
        lineage: &Lineage,
        rewrites: Json,
        witnesses: &Witnesses,
    ) {
        let dump = &dumps[stage];
        let values = witnesses.dumps.get(&dump.line()).map_or(&[][..], Vec::as_slice);
        let is_crash = dump.kind() == DumpKind::CannotSelect;
        let is_whole = dump.kind() == DumpKind::Dump;
        let is_same = |last: &Drawn| {
            let has_values = last.has_values || !values.is_empty();
            !has_values && dumps[last.stage + 1..=stage].iter().all(Dump::is_unchanged)
        };
        if let Some(last) = self.last.as_mut().filter(|last| is_same(last)) {
            last.stage = stage;
        } else {
            // A crash or a lone node shows too little of its block to keep its places.
            self.last.take_if(|_| !is_whole);
            let before = stage.checked_sub(1).filter(|_| is_crash);
            let in_crash = before.and_then(|before| {
                Some(identities_in_crash(dump, &dumps[before], lineage.dumps.get(before)?))
            });
            let identities = in_crash.as_ref().or(lineage.dumps.get(stage));
            for values in values.iter().map(Some).pad_using(1, |_| None) {
                self.draw(dump, stage, ids_of(dump), identities, values);
            }
        }
        let before = stage.checked_sub(1).filter(|_| is_whole).map(|before| &dumps[before]);
        let changes =
            before.filter(|_| !dump.is_unchanged()).map(|before| self.changes(before, dump));
        let failed =
            dump.dag().get(dump.dag().root()).ok().filter(|root| is_crash && root.is_shown());
        self.phases.push(object! {
            stage: stage,
            picture: self.pictures.len() - values.len().max(1),
            faults: (!values.is_empty()).then(|| Json::from_iter(values.iter().map(|values| values.fault))),
            verdict: witnesses.verdicts.get(&dump.line()).cloned(),
            line: dump.line(),
            nodes: dump.node_count(),
            isUnchanged: (before.is_some() && dump.is_unchanged()).then_some(true),
            changes: changes,
            rewrites: rewrites,
            failed: failed.map(|node| short_id(dump, node.id())),
        });
    }

    fn draw(
        &mut self,
        dump: &Dump,
        stage: usize,
        ids: Ids,
        identities: Option<&Identities>,
        values: Option<&Values>,
    ) {
        let dag = dump.dag();
        let entries = cards(&dag.svg().ids(ids)).into_iter().map(|card| Entry {
            logged: identities.and_then(|identities| identities[card.node]),
            original: (card.is_shown && ids != dag.message_ids()).then(|| dag.quote(card.node)),
            words: in_words(dag.view(card.node))
                .into_iter()
                .map(|line| self.words.number(line))
                .collect(),
            ..card.into()
        });
        let mut entries = entries.collect_vec();
        if let Some(values) = values {
            entries.iter_mut().for_each(|entry| values.show_on(entry));
        }
        let earlier = self.last.as_ref().map(|last| {
            let identities =
                last.entries.iter().enumerate().filter_map(|(at, entry)| Some((entry.logged?, at)));
            let positions: HashMap<_, _> = identities.collect();
            let boxes =
                entries.iter().map(|entry| positions.get(&entry.logged?).copied()).collect();
            Earlier { layout: &last.layout, boxes }
        });
        let (picture, layout) = self.shared.draw(&entries, earlier.as_ref());
        self.pictures.push(picture);
        self.last = Some(Drawn { stage, has_values: values.is_some(), layout, entries });
    }

    /// What `sdag diff` says of the phase whose picture is the last.
    fn changes(&mut self, before: &Dump, dump: &Dump) -> Json {
        let (old, new) = (before.dag(), dump.dag());
        let entries = self.last.iter().flat_map(|last| &last.entries);
        let positions: HashMap<NodeIndex, usize> =
            entries.enumerate().map(|(at, entry)| (entry.card.node, at)).collect();
        let diff = DiffOptions::new().match_ids(dump.keeps_ids()).diff(old, new);
        let texts = &mut self.shared.texts;
        let changes = diff.changes().iter().map(|change| change.nodes());
        Json::from_iter(changes.map(|(from, to)| {
            object! {
                before: from.map(|node| texts.number(old.quote_as_seen(node.index))),
                after: to.map(|node| texts.number(new.quote_as_seen(node.index))),
                node: to.and_then(|node| positions.get(&node.index).copied()),
            }
        }))
    }

    fn finish(self, stages: Json, traces: Json) -> Json {
        object! {
            texts: self.shared.texts.into_list(),
            cards: self.shared.cards.into_list(),
            stages: stages,
            phases: Json::from_iter(self.phases),
            pictures: Json::from_iter(self.pictures),
            history: traces,
        }
    }
}
