//! What a load reads, and what memory holds in the end.
//!
//! Two accesses with one base are compared by their offsets. For others, the terms choose by the address.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::address::{Address, Space};
use super::context::Context;
use super::lane::Lane;
use super::order::{Event, Past};
use crate::dag::Node;
use crate::eval::inputs::Function;
use crate::eval::term::{Sign, Term};

/// Bytes that lie side by side are chosen from by one shift, up to this many: the widest usual vector.
const LONGEST_RUN: usize = 64;

pub(crate) struct Access<'t> {
    pub(crate) node: Node<'t>,
    pub(crate) event: Event,
    pub(crate) past: Past,
    pub(crate) address: Address<'t>,
    pub(crate) len: u64,
    /// What a store writes, in the order of the addresses. A load has none.
    pub(crate) bytes: Vec<Lane<'t>>,
    /// A store is above each store with another base that it may overwrite.
    level: u32,
}

impl<'t> Access<'t> {
    pub(crate) fn is_store(&self) -> bool {
        !self.bytes.is_empty()
    }

    pub(crate) fn covers(&self, byte: Address<'t>) -> bool {
        byte.distance_from(self.address).is_some_and(|distance| distance < self.len)
    }

    pub(crate) fn addresses(&self) -> impl Iterator<Item = Address<'t>> + use<'t> {
        let start = self.address;
        (0..self.len).map(move |byte| start.plus(byte))
    }

    /// Whether the two have one base, and share a byte.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.covers(other.address) || other.covers(self.address)
    }

    /// Whether the two share a byte and have no order, in a way that [`Memory::contents`] does not show.
    pub(crate) fn races_with(&self, other: &Self) -> bool {
        let is_merged = self.is_store() && other.is_store() && self.level == other.level;
        self.overlaps(other) && !self.is_ordered_with(other) && !is_merged
    }

    pub(crate) fn is_ordered_with(&self, other: &Self) -> bool {
        self.past.has(other.event) || other.past.has(self.event)
    }
}

/// How a DAG's accesses are put in order.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Ordering {
    /// A load sees the stores that its operands put before it. That is what any order gives, unless two
    /// accesses [race](Memory::races).
    #[default]
    Chains,
    /// As `Chains`, and accesses with different bases are taken never to overlap.
    Apart,
    /// A load sees each store that was lowered before it.
    AsLowered,
}

#[derive(Default)]
pub(crate) struct Memory<'t> {
    pub(crate) ordering: Ordering,
    pub(crate) loads: Vec<Access<'t>>,
    pub(crate) stores: Vec<Access<'t>>,
}

/// By the event of an access in the old DAG, the accesses that do its work in the new one.
pub(crate) struct Successors<'n, 't>(HashMap<Event, Vec<&'n Access<'t>>>);

/// The stores of one level that have one base, by offset. It is the same however they were split or merged.
struct Layer<'t> {
    start: Address<'t>,
    bytes: BTreeMap<u64, Lane<'t>>,
    /// The bytes that lie side by side: where they start, their bits, and a bit of poison for each.
    runs: std::cell::OnceCell<Vec<(Address<'t>, Term<'t>, Term<'t>)>>,
}

/// What some stores have left in memory after so many calls.
pub(crate) struct Contents<'t> {
    layers: Vec<Layer<'t>>,
    calls: u32,
}

impl<'t> Memory<'t> {
    /// The stores that an access after `past` comes after.
    fn earlier_stores(&self, past: &Past) -> impl Iterator<Item = &Access<'t>> {
        self.stores.iter().filter(move |store| {
            (self.ordering == Ordering::AsLowered || past.has(store.event))
                && (store.past.calls == past.calls
                    || !matches!(store.address.space, Space::Numbered(_)))
        })
    }

    /// Records a load, and gives its bytes.
    pub(crate) fn load(
        &mut self,
        context: &mut Context<'t>,
        node: Node<'t>,
        (event, past): (Event, Past),
        address: Address<'t>,
        len: u64,
    ) -> Vec<Lane<'t>> {
        let load = Access { node, event, past, address, len, bytes: Vec::new(), level: 0 };
        let is_seen = |store: &&Access<'t>| {
            store.overlaps(&load)
                || self.ordering != Ordering::Apart && store.address.may_alias(address)
        };
        let contents = self.contents(
            context,
            self.earlier_stores(&load.past).filter(is_seen),
            load.past.calls,
        );
        let bytes = load.addresses().map(|byte| contents.byte(context, byte, true)).collect_vec();
        if contents.layers.iter().any(|layer| layer.start.may_alias(address)) {
            context.details.extend(
                bytes.iter().flat_map(|byte| [byte.bits, byte.poison]).flat_map(Term::pieces),
            );
        }
        self.loads.push(load);
        bytes
    }

    pub(crate) fn store(
        &mut self,
        node: Node<'t>,
        (event, past): (Event, Past),
        address: Address<'t>,
        bytes: Vec<Lane<'t>>,
    ) {
        let levels = self.earlier_stores(&past).filter_map(|earlier| {
            match address.distance_from(earlier.address) {
                Some(_) => Some(earlier.level),
                None => address.may_alias(earlier.address).then_some(earlier.level + 1),
            }
        });
        let level = levels.max().unwrap_or(0);
        self.stores.push(Access {
            node,
            event,
            past,
            address,
            len: bytes.len() as u64,
            bytes,
            level,
        });
    }

    /// `stores` are in the order in which they were lowered. Where two with one base overlap and have no
    /// order, either may come last.
    pub(crate) fn contents<'a>(
        &self,
        context: &mut Context<'t>,
        stores: impl Iterator<Item = &'a Access<'t>>,
        calls: u32,
    ) -> Contents<'t>
    where
        't: 'a,
    {
        let key = |store: &&Access<'t>| (store.level, store.address.base.id(), store.address.space);
        let mut layers = Vec::new();
        for (_, stores) in
            &stores.sorted_by_key(|store| (store.level, store.address.base.id())).chunk_by(key)
        {
            // For each byte, the stores that no other is sure to overwrite.
            let mut written: BTreeMap<u64, SmallVec<[(Lane<'t>, &Access<'t>); 1]>> =
                BTreeMap::new();
            let mut start = None;
            for store in stores {
                start = Some(Address { offset: 0, ..store.address });
                for (address, byte) in store.addresses().zip(&store.bytes) {
                    let last = written.entry(address.offset).or_default();
                    last.retain(|(_, writer)| {
                        self.ordering != Ordering::AsLowered && !store.past.has(writer.event)
                    });
                    last.push((*byte, store));
                }
            }
            let bytes = written.into_iter().filter_map(|(offset, last)| {
                let either = |a, b| Lane::from(context.choice(1, "order")).select(a, b);
                Some((offset, last.into_iter().map(|(byte, _)| byte).reduce(either)?))
            });
            let bytes = bytes.collect();
            layers.extend(start.map(|start| Layer { start, bytes, runs: Default::default() }));
        }
        Contents { layers, calls }
    }

    /// Whether a byte is one that no access with another base is taken to overlap.
    pub(crate) fn is_apart(&self, byte: Address<'t>) -> bool {
        self.ordering == Ordering::Apart
            && self.stores.iter().chain(&self.loads).any(|access| access.covers(byte))
    }

    /// Each store with each other access between the same two calls.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = [&Access<'t>; 2]> {
        let others = |(position, store)| {
            self.stores[..position].iter().chain(&self.loads).map(move |other| [store, other])
        };
        self.stores
            .iter()
            .enumerate()
            .flat_map(others)
            .filter(|[a, b]| a.past.calls == b.past.calls)
    }

    /// Whether two accesses with different bases overlap, where one is a store and they have no order.
    pub(crate) fn races(&self, context: &Context<'t>) -> Term<'t> {
        self.overlaps(context, |[a, b]| match self.ordering {
            Ordering::Chains => !a.is_ordered_with(b),
            Ordering::Apart => true,
            Ordering::AsLowered => false,
        })
    }

    /// For each of its accesses, those of a `new` DAG that have some of its bytes. Where both DAGs use a
    /// place equally often, the accesses correspond in turn.
    pub(crate) fn successors<'n>(&self, new: &'n Self) -> Successors<'n, 't> {
        let mut all = HashMap::new();
        for (ours, theirs) in [(&self.loads, &new.loads), (&self.stores, &new.stores)] {
            for old in ours {
                let turns =
                    ours.iter().filter(|own| own.overlaps(old)).map(|own| own.event).collect_vec();
                let mut found = theirs.iter().filter(|new| new.overlaps(old)).collect_vec();
                if turns.len() == found.len() {
                    found = turns
                        .iter()
                        .zip(found)
                        .filter(|(turn, _)| **turn == old.event)
                        .map(|(_, new)| new)
                        .collect();
                }
                if !found.is_empty() {
                    all.insert(old.event, found);
                }
            }
        }
        Successors(all)
    }

    /// Whether one of the [`pairs`](Self::pairs) that `is_asked` about has different bases, and overlaps.
    pub(crate) fn overlaps(
        &self,
        context: &Context<'t>,
        is_asked: impl Fn([&Access<'t>; 2]) -> bool,
    ) -> Term<'t> {
        // For two bases, the values of their difference at which some accesses overlap.
        let mut ranges = BTreeMap::new();
        for mut pair in
            self.pairs().filter(|&[a, b]| a.address.may_alias(b.address) && is_asked([a, b]))
        {
            pair.sort_by_key(|access| access.address.base.id());
            let ([a, b], bases) = (pair, pair.map(|access| access.address.base));
            let unused = u64::BITS - bases[0].width();
            let gap = i128::from(
                (b.address.offset.wrapping_sub(a.address.offset) << unused) as i64 >> unused,
            );
            let range = [gap - i128::from(a.len) + 1, gap + i128::from(b.len)];
            ranges.entry(bases.map(Term::id)).or_insert((bases, Vec::new())).1.push(range);
        }
        context.terms.any(ranges.into_values().flat_map(|([a, b], ranges)| {
            let joined = ranges.into_iter().sorted().coalesce(|low, high| {
                if high[0] <= low[1] { Ok([low[0], low[1].max(high[1])]) } else { Err((low, high)) }
            });
            joined.map(move |[start, end]| {
                !a.like(end - start - 1).less(a - b - a.like(start), Sign::Unsigned)
            })
        }))
    }
}

impl<'t> Successors<'_, 't> {
    /// Whether the new DAG has two accesses of the old one in their order. `None` if it lacks one.
    pub(crate) fn keep_order_of(&self, mut pair: [&Access<'t>; 2]) -> Option<bool> {
        pair.sort_by_key(|access| access.event);
        let [firsts, seconds] = pair.map(|old| self.0.get(&old.event));
        Some(
            firsts?
                .iter()
                .cartesian_product(seconds?)
                .all(|(first, second)| second.past.has(first.event)),
        )
    }
}

impl<'t> Contents<'t> {
    /// Each byte that was written.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = Address<'t>> {
        self.layers
            .iter()
            .flat_map(|layer| layer.bytes.keys().map(|offset| layer.start.plus(*offset)))
    }

    /// Whether both are made of the same terms in the same order.
    pub(crate) fn is_plainly(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Layer<'t>, &Layer<'t>)| {
            a.start.distance_from(b.start).is_some() && a.bytes == b.bytes
        };
        self.layers.len() == other.layers.len()
            && self.layers.iter().zip(&other.layers).all(is_same)
    }

    /// Stores with other bases are passed over unless it `may_be_aliased`.
    pub(crate) fn byte(
        &self,
        context: &mut Context<'t>,
        address: Address<'t>,
        may_be_aliased: bool,
    ) -> Lane<'t> {
        let own = self
            .layers
            .iter()
            .enumerate()
            .rev()
            .find_map(|(position, layer)| Some((position + 1, layer.get(address)?)));
        let (next, byte) = own.unwrap_or_else(|| match address.space {
            Space::Temporary(_) | Space::Arguments => {
                (0, context.choice(u8::BITS, address.offset).into())
            }
            Space::Numbered(space) => (
                0,
                context
                    .apply(
                        Function::Memory { calls: self.calls, space },
                        u8::BITS,
                        &[address.term()],
                    )
                    .into(),
            ),
        });
        let aliases = self.layers[next..]
            .iter()
            .filter(|layer| may_be_aliased && layer.start.may_alias(address));
        aliases.flat_map(Layer::runs).fold(byte, |below, &(start, bits, poison)| {
            let index = address.plus(start.offset.wrapping_neg()).term() - start.base;
            let is_inside = !index.like(i128::from(poison.width()) - 1).less(index, Sign::Unsigned);
            let index = match poison.width().next_power_of_two().ilog2() {
                0 => index.like(0),
                needed => index.resize(needed, Sign::Unsigned),
            };
            context.details.extend([is_inside, index]);
            let bits = bits
                .shr_by(index.terms().number(3, 0).below(index), Sign::Unsigned)
                .extract(0, u8::BITS);
            let poison = Some(poison.unextended(Sign::Signed))
                .filter(|same| same.width() == 1)
                .unwrap_or_else(|| poison.shr_by(index, Sign::Unsigned).bit(0));
            Lane::from(is_inside).select(Lane { bits, poison }, below)
        })
    }
}

impl<'t> Layer<'t> {
    fn get(&self, address: Address<'t>) -> Option<Lane<'t>> {
        self.bytes.get(&address.distance_from(self.start)?).copied()
    }

    fn runs(&self) -> &[(Address<'t>, Term<'t>, Term<'t>)] {
        self.runs.get_or_init(|| {
            let (terms, bytes) = (self.start.base.terms(), self.bytes.iter().collect_vec());
            let runs = bytes
                .chunk_by(|low, high| low.0.checked_add(1) == Some(*high.0))
                .flat_map(|run| run.chunks(LONGEST_RUN));
            let joined = |run: &[(&u64, &Lane<'t>)]| {
                let all = |part: fn(&Lane<'t>) -> Term<'t>| {
                    terms.concat(run.iter().map(|(_, byte)| part(byte)))
                };
                (self.start.plus(*run[0].0), all(|byte| byte.bits), all(|byte| byte.poison))
            };
            runs.map(joined).collect()
        })
    }
}
