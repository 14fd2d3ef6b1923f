//! A block's pictures. They share its cards and its lines of text, each of which is stored once.

use std::hash::Hash;

use hashbrown::HashMap;
use itertools::Itertools;

use super::json::{Json, object};
use crate::draw::card::{Card, Wire};
use crate::draw::layout::{Detour, Earlier, Layout, Shape, layout};
use crate::draw::shape::shape;
use crate::logs::LoggedIndex;

/// So many numbered ports are about as wide as a narrow window. More operands share one.
const MAX_NUMBERED: usize = 16;

/// Gives equal values one number.
#[derive(Clone)]
pub(super) struct Numbering<T>(HashMap<T, usize>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Eq + Hash + Into<Json>> Numbering<T> {
    pub(super) fn number(&mut self, value: impl Into<T>) -> usize {
        let next = self.0.len();
        *self.0.entry(value.into()).or_insert(next)
    }

    pub(super) fn into_list(self) -> Json {
        self.0.into_iter().sorted_by_key(|(_, number)| *number).map(|(item, _)| item).collect()
    }
}

impl Numbering<String> {
    /// Copies the text only if it is new.
    pub(super) fn number_of(&mut self, text: &str) -> usize {
        let next = self.0.len();
        *self.0.entry_ref(text).or_insert(next)
    }
}

/// A card, and what the page knows of its node besides.
pub(super) struct Entry {
    pub(super) card: Card,
    pub(super) logged: Option<LoggedIndex>,
    /// Its line with the input's ids, if the card has others.
    pub(super) original: Option<String>,
    pub(super) value: Option<Shown>,
    /// Its line in words: the page's numbers for what the opcode does, and then for each part.
    pub(super) words: Vec<usize>,
    /// Classes besides the card's own.
    pub(super) marks: Vec<&'static str>,
}

impl From<Card> for Entry {
    fn from(card: Card) -> Self {
        Self {
            card,
            logged: None,
            original: None,
            value: None,
            words: Vec::new(),
            marks: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Pictures {
    pub(super) texts: Numbering<String>,
    pub(super) cards: Numbering<Json>,
}

impl Pictures {
    /// Lays out cards that are in topological order. `data.js` describes the result.
    pub(super) fn draw(
        &mut self,
        entries: &[Entry],
        earlier: Option<&Earlier<'_>>,
    ) -> (Json, Layout) {
        let shape = |entry: &Entry| shape(&entry.card, entry.card.operands.len() > MAX_NUMBERED);
        let shapes = entries.iter().map(shape).collect_vec();
        let layout = layout(&shapes, earlier);

        // Distances are small and repeat, so they compress better than positions.
        let operands = || {
            let operands = entries.iter().map(|entry| &entry.card.operands).enumerate();
            operands.flat_map(|(user, values)| values.iter().map(move |value| (user, *value)))
        };
        let distance = |user: usize, def: usize| user as i64 - def as i64;
        let trunk = |(&(def, port), xs): (&(usize, usize), &Vec<f64>)| {
            let xs = [layout.corners[def].x].into_iter().chain(xs.iter().copied());
            let steps = xs.tuple_windows().map(|(above, x)| pixels(x - above));
            Json::from_iter([def.into(), port.into()].into_iter().chain(steps))
        };
        let edges = layout.bands.iter().flat_map(|&(top, bottom)| [top, bottom]);
        let lane = |(detour, lane): (&Detour, &Option<usize>)| {
            let (node, port) = match *detour {
                Detour::Value { def, port } => (def, port),
                Detour::Branch { from, successor, .. } => {
                    (from, shapes[from].results.len() + successor)
                }
            };
            Some(Json::from_iter([node, port, (*lane)?]))
        };
        let picture = object! {
            cards: Json::from_iter(entries.iter().zip(&shapes).map(|(entry, shape)| self.card(entry, shape))),
            lives: Json::from_iter(entries.iter().map(|entry| entry.logged.map(|node| node.0))),
            layers: Json::from_iter(layout.layers.iter().copied()),
            xs: Json::from_iter(layout.corners.iter().map(|corner| pixels(corner.x))),
            defs: Json::from_iter(operands().map(|(user, value)| value.map(|(def, _)| distance(user, def)))),
            ports: Json::from_iter(operands().map(|(_, value)| value.map_or(0, |(_, port)| port))),
            trunks: Json::from_iter(layout.trunks.iter().map(trunk)),
            lanes: Json::from_iter(layout.lanes.iter().filter_map(lane)),
            bands: Json::from_iter([0.0].into_iter().chain(edges).tuple_windows().map(|(a, b)| pixels(b - a))),
        };
        (picture, layout)
    }

    fn card(
        &mut self,
        Entry { card, original, value, words, marks, .. }: &Entry,
        shape: &Shape,
    ) -> usize {
        let wire = |wire| match wire {
            Wire::Value => "value",
            Wire::Chain => "chain",
            Wire::Glue => "glue",
        };
        self.cards.number(object! {
            id: &*card.id,
            name: &*card.name,
            group: card.group.as_deref(),
            successors: (!card.successors.is_empty()).then(|| Json::from_iter(card.successors.iter().map(String::as_str))),
            rows: Json::from_iter(card.rows.iter().map(String::as_str)),
            text: self.texts.number_of(&card.line),
            original: original.as_ref().map(|line| self.texts.number(line)),
            words: Json::from_iter(words.iter().copied()),
            operands: card.operands.len(),
            isBundling: shape.is_bundling.then_some(true),
            results: Json::from_iter(card.results.iter().map(|port| &*port.label)),
            wires: Json::from_iter(card.results.iter().map(|port| wire(port.wire))),
            marks: card.marks().chain(marks.iter().copied()).join(" "),
            value: value.as_ref().map(|value| &*value.text),
            valueRows: value.as_ref().map(|value| value.rows),
            width: pixels(shape.width),
            height: pixels(shape.height),
        })
    }
}

/// What a card says of its node's value.
pub(super) struct Shown {
    pub(super) text: String,
    /// How many of the card's last rows it takes.
    pub(super) rows: usize,
}

/// The layout's lengths are whole numbers, which JSON then spells without a fraction.
fn pixels(length: f64) -> Json {
    Json::from(length as i64)
}
