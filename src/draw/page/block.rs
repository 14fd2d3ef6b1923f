//! One block of the page: its phases, and what each of them changed.

use hashbrown::HashMap;
use itertools::Itertools;

use super::json::{Json, object};
use super::pictures::{Entry, Pictures};
use super::{links, rewrites};
use crate::compare::{DiffOptions, History, Lineage};
use crate::dag::{NodeId, NodeIndex};
use crate::draw::card::cards;
use crate::draw::layout::{Earlier, Layout};
use crate::ir::Ids;
use crate::read::{Dump, DumpKind};

/// The last picture, for the next to keep to.
struct Drawn {
    stage: usize,
    layout: Layout,
    entries: Vec<Entry>,
}

#[derive(Default)]
struct Block {
    shared: Pictures,
    pictures: Vec<Json>,
    phases: Vec<Json>,
    last: Option<Drawn>,
}

/// The dumps that `history` has kept. What they changed is judged by all that the block had.
pub(super) fn of_history(history: &History) -> Json {
    let whole = history.unfiltered();
    let (dumps, lineage) = (whole.dumps(), whole.lineage());
    let mut kept = history.dumps().iter().map(|dump| (dump.index(), dump.line())).peekable();
    let rewrites = rewrites::Rewrites::new(dumps, lineage);
    let mut block = Block::default();
    for (stage, dump) in dumps.iter().enumerate() {
        if kept.next_if_eq(&(dump.index(), dump.line())).is_some() {
            let rewrites = rewrites.of_stage(stage, &mut block.shared);
            block.add_phase(dumps, stage, lineage, rewrites);
        }
    }
    let links = links::write(whole, &mut block.shared.texts);
    block.finish(dumps.iter().map(stage_name).collect(), links)
}

/// A DAG that an explanation is about, with the ids that the explanation uses.
pub(super) fn of_failure(dump: &Dump) -> Json {
    let mut block = Block::default();
    block.draw(dump, 0, Ids::Persistent, None);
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

fn stage_name(dump: &Dump) -> String {
    match dump.phase() {
        Some(phase) => phase.to_string(),
        None if dump.kind() == DumpKind::CannotSelect => "cannot-select".into(),
        None => format!("line {}", dump.line()),
    }
}

impl Block {
    fn add_phase(&mut self, dumps: &[Dump], stage: usize, lineage: &Lineage, rewrites: Json) {
        let dump = &dumps[stage];
        let is_crash = dump.kind() == DumpKind::CannotSelect;
        let is_whole = dump.kind() == DumpKind::Dump;
        let is_same = |last: &Drawn| dumps[last.stage + 1..=stage].iter().all(Dump::is_unchanged);
        if let Some(last) = self.last.as_mut().filter(|last| is_same(last)) {
            last.stage = stage;
        } else {
            // A crash or a lone node shows too little of its block to keep its places.
            self.last.take_if(|_| !is_whole);
            self.draw(dump, stage, ids_of(dump), Some(lineage));
        }
        let before = stage.checked_sub(1).filter(|_| is_whole).map(|before| &dumps[before]);
        let changes = before.filter(|_| !dump.is_unchanged()).map(|it| self.changes(it, dump));
        let failed = dump.dag().get(dump.dag().root()).ok().filter(|it| is_crash && it.is_shown());
        self.phases.push(object! {
            stage: stage,
            picture: self.pictures.len() - 1,
            line: dump.line(),
            nodes: dump.node_count(),
            isUnchanged: (before.is_some() && dump.is_unchanged()).then_some(true),
            changes: changes,
            rewrites: rewrites,
            failed: failed.map(|node| short_id(dump, node.id())),
        });
    }

    fn draw(&mut self, dump: &Dump, stage: usize, ids: Ids, lineage: Option<&Lineage>) {
        let dag = dump.dag();
        let lives = lineage.and_then(|lineage| lineage.dumps.get(stage));
        let entries = cards(&dag.svg().ids(ids)).into_iter().map(|card| Entry {
            life: lives.and_then(|lives| lives[card.node]),
            original: (card.is_shown && ids != dag.message_ids()).then(|| dag.quote(card.node)),
            card,
        });
        let entries = entries.collect_vec();
        let earlier = self.last.as_ref().map(|last| {
            let lives = last.entries.iter().enumerate().filter_map(|(at, it)| Some((it.life?, at)));
            let positions: HashMap<_, _> = lives.collect();
            let boxes = entries.iter().map(|it| positions.get(&it.life?).copied()).collect();
            Earlier { layout: &last.layout, boxes }
        });
        let (picture, layout) = self.shared.draw(&entries, earlier.as_ref());
        self.pictures.push(picture);
        self.last = Some(Drawn { stage, layout, entries });
    }

    /// What `sdag diff` says of the phase whose picture is the last.
    fn changes(&mut self, before: &Dump, dump: &Dump) -> Json {
        let (old, new) = (before.dag(), dump.dag());
        let entries = self.last.iter().flat_map(|last| &last.entries);
        let positions: HashMap<NodeIndex, usize> =
            entries.enumerate().map(|(at, it)| (it.card.node, at)).collect();
        let diff = DiffOptions::new().match_ids(true).diff(old, new);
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

    fn finish(self, stages: Json, links: Json) -> Json {
        object! {
            texts: self.shared.texts.into_list(),
            cards: self.shared.cards.into_list(),
            stages: stages,
            phases: Json::List(self.phases),
            pictures: Json::List(self.pictures),
            history: links,
        }
    }
}
