//! Putting each output of the old DAG beside the same one of the new DAG.

use hashbrown::HashSet;
use itertools::Itertools;

use super::report::Obstacle;
use crate::dag::{Dag, Node};
use crate::eval::block::{
    Access, Address, Block, Context, DOUBT, EffectKind, Lane, Lanes, Operand, RegisterWrite, Shape,
    Space,
};
use crate::eval::term::Sign;
use crate::ir::{Endian, ValueType};

/// The successor of a block that takes none of its branches.
pub(super) const NEXT_BLOCK: u64 = u64::MAX;

pub(super) enum Name<'t> {
    Text(String),
    /// A byte, and for which call it counts if it does for one.
    Memory(Address<'t>, Option<u32>),
    Successor,
}

/// An output whose terms are not the same in both DAGs.
pub(super) struct Output<'t> {
    pub(super) name: Name<'t>,
    /// The node of the old DAG that gives it, or else that of the new one.
    pub(super) node: Node<'t>,
    pub(super) old: Lanes<'t>,
    pub(super) new: Lanes<'t>,
    /// What is shown in place of the old or the new value.
    pub(super) texts: [Option<String>; 2],
    /// False if LLVM may know that the difference does not matter.
    pub(super) is_sure: bool,
}

#[derive(Default)]
pub(super) struct Outputs<'t> {
    pub(super) changed: Vec<Output<'t>>,
    /// How many have the same terms in both.
    pub(super) same: usize,
    /// The lanes with undefined bits among those.
    pub(super) same_choices: Vec<Lane<'t>>,
    /// What keeps others from being compared at all.
    pub(super) gaps: Vec<Obstacle>,
    /// From so many calls on, the effects of the two DAGs do not correspond.
    pub(super) parting: Option<u32>,
}

pub(super) struct Collector<'a, 't> {
    pub(super) context: &'a mut Context<'t>,
    pub(super) old: &'a Block<'t>,
    pub(super) new: &'a Block<'t>,
    pub(super) is_log: bool,
    pub(super) outputs: Outputs<'t>,
}

impl<'t> Collector<'_, 't> {
    pub(super) fn collect(mut self, dags: [&'t Dag; 2]) -> Outputs<'t> {
        let has_unknown_end = self.effects();
        self.roots(dags);
        self.registers();
        let last = self.old.calls.max(self.new.calls);
        (0..=last)
            .take_while(|calls| Some(*calls) != self.outputs.parting)
            .collect_vec()
            .into_iter()
            .for_each(|calls| self.memory(calls));
        if !has_unknown_end {
            self.successor();
        }
        self.outputs
    }

    /// Returns the output, if its terms have changed and it can be compared.
    pub(super) fn add(
        &mut self,
        name: impl FnOnce() -> Name<'t>,
        node: Node<'t>,
        old: &[Lane<'t>],
        new: &[Lane<'t>],
    ) -> Option<&mut Output<'t>> {
        // LLVM pads a short vector to the size of its register, with `undef` or with poison as it comes.
        let is_padding = |lane: &Lane<'t>| self.is_log && old.len() > 1 && self.old.is_undef(*lane);
        let old: &Lanes<'t> = &old
            .iter()
            .map(|lane| lane.poison_if(self.context.terms.bit(is_padding(lane))))
            .collect();
        let shape = Shape::of_lanes(old);
        let new = match (&old[..], new) {
            _ if shape == Shape::of_lanes(new) => Some(new.into()),
            // An instruction's immediate can have another type than the node's had.
            ([_], [new]) if old[0].bits.is_constant() && new.bits.is_constant() => {
                Some([new.resize(old[0].width(), Sign::Signed)].into())
            }
            _ => shape
                .filter(|shape| Shape::of_lanes(new).map(Shape::bits) == Some(shape.bits()))
                .and_then(|shape| shape.recast(new, Endian::Little)),
        };
        let Some(new): Option<Lanes<'t>> = new else {
            self.outputs.gaps.push(Obstacle::at("(an output changes its type)", node));
            return None;
        };
        self.note_same(old.iter().zip(&new).filter(|(old, new)| old == new).map(|(lane, _)| *lane));
        if *old == new {
            return None;
        }
        self.outputs.changed.push(Output {
            name: name(),
            node,
            old: old.clone(),
            new,
            texts: [None, None],
            is_sure: true,
        });
        self.outputs.changed.last_mut()
    }

    fn note_same(&mut self, lanes: impl IntoIterator<Item = Lane<'t>>) {
        for lane in lanes {
            self.outputs.same += 1;
            self.outputs.same_choices.extend(
                Some(lane).filter(|lane| lane.bits.has_choice() || lane.poison.has_choice()),
            );
        }
    }

    /// A difference that is there on every input.
    pub(super) fn differ(&mut self, name: String, node: Node<'t>, texts: [&str; 2]) {
        let [old, new] = [false, true].map(|bit| [self.context.terms.bit(bit).into()]);
        if let Some(output) = self.add(|| Name::Text(name), node, &old, &new) {
            output.texts = texts.map(|text| Some(text.into()));
        }
    }

    fn roots(&mut self, dags: [&'t Dag; 2]) {
        let [old, new] = [(dags[0], self.old), (dags[1], self.new)].map(|(dag, block)| {
            let values = dag.roots().filter_map(|root| block.result(root.output()));
            values
                .filter(|root| ![ValueType::CHAIN, ValueType::GLUE].contains(&root.ty))
                .filter_map(|root| root.node().zip(root.terms()))
                .collect_vec()
        });
        if old.len() != new.len() {
            return self
                .outputs
                .gaps
                .push(Obstacle::new("(roots that do not correspond)", String::new()));
        }
        for (number, ((node, before), (_, after))) in old.iter().zip(&new).enumerate() {
            self.add(
                || {
                    Name::Text(if old.len() == 1 {
                        "the root".into()
                    } else {
                        format!("root {number}")
                    })
                },
                *node,
                before,
                after,
            );
        }
    }

    fn registers(&mut self) {
        let parting = self.outputs.parting;
        let is_compared = |write: &&RegisterWrite<'t>| {
            write.is_output
                && (write.name.starts_with('%') || parting.is_none_or(|calls| write.calls < calls))
        };
        let [old, new] = [self.old, self.new].map(|block| block.writes.iter().filter(is_compared));
        let key = |write: &&'_ RegisterWrite<'t>| (write.name.clone(), write.calls);
        let [before, after] = [old.clone(), new.clone()].map(|writes| {
            writes.map(|write| (key(&write), write)).collect::<hashbrown::HashMap<_, _>>()
        });
        for write in old.chain(new).unique_by(key) {
            let sides = [&before, &after].map(|last| last.get(&key(&write)).copied());
            // LLVM gives the values that it copies within a block new virtual registers, and an instruction
            // can take an operand in a fixed one.
            let is_glued = || {
                write.node.uses().any(|used| {
                    used.value().result() == 1 && write.node.dag.at(used.user()).is_machine()
                })
            };
            if sides[0].is_none() && (self.is_log && write.name.starts_with('%') || is_glued()) {
                continue;
            }
            // A register that is not set keeps what it held.
            let [old, new] = sides.map(|side| match side {
                Some(own) => Operand::terms(&own.value),
                None => {
                    self.context.register(&write.name, write.calls, write.value.ty, |bits| bits)
                }
            });
            let is_log = self.is_log;
            let Some((old, new)) = old.zip(new) else {
                self.outputs.gaps.push(Obstacle::at("(a register without a value)", write.node));
                continue;
            };
            if let Some(output) =
                self.add(|| Name::Text(write.name.clone()), write.node, &old, &new)
            {
                output.texts = sides.map(|side| side.is_none().then(|| "not set".into()));
                output.is_sure = sides[0].is_some() || !is_log;
            }
        }
    }

    /// What memory holds before the call that follows so many others, or in the end.
    fn memory(&mut self, calls: u32) {
        let [old, new] = [self.old, self.new].map(|block| {
            // A store that no chain puts before the next call may come as late as the last one.
            let period = |store: &Access<'t>| {
                if block.precedes_next_call(store) { store.past.calls } else { block.calls }
            };
            let is_output = |store: &&Access<'t>| {
                matches!(store.address.space, Space::Numbered(_))
                    && (store.past.calls == calls || calls == block.calls)
                    && period(store) == calls
            };
            block.memory.stores.iter().filter(is_output).collect_vec()
        });
        let before = self.old.memory.contents(self.context, old.iter().copied(), calls);
        let after = self.new.memory.contents(self.context, new.iter().copied(), calls);
        if before.is_plainly(&after) {
            return self.note_same(old.iter().flat_map(|store| store.bytes.iter().copied()));
        }
        let ends =
            self.old.lifetime_ends.iter().filter(|(_, past)| past.calls == calls).collect_vec();
        let has_ended = |byte: &Address<'t>| {
            let may_write = |store: &&&Access<'t>| {
                store.covers(*byte)
                    || store.address.object == byte.object && store.address.may_alias(*byte)
            };
            ends.iter().any(|(object, past)| {
                byte.object == Some(*object)
                    && old.iter().filter(may_write).all(|store| past.has(store.event))
            })
        };
        let is_for_call = self.old.effects.iter().any(|effect| {
            effect.is_call && effect.kind != EffectKind::Return && effect.past.calls == calls
        });
        let mut seen = HashSet::new();
        for byte in before
            .addresses()
            .chain(after.addresses())
            .filter(|byte| seen.insert((byte.base, byte.offset, byte.space)) && !has_ended(byte))
        {
            let [was, is] = [(&before, self.old), (&after, self.new)].map(|(contents, block)| {
                contents.byte(self.context, byte, !block.memory.is_apart(byte))
            });
            if was == is {
                self.note_same([was]);
            } else if let Some(store) =
                old.iter().rev().chain(&new).find(|store| store.covers(byte))
            {
                self.add(
                    || Name::Memory(byte, is_for_call.then_some(calls + 1)),
                    store.node,
                    &[was],
                    &[is],
                );
            }
        }
    }

    /// The first branch that is taken decides.
    fn successor(&mut self) {
        let Some(node) =
            self.old.branches.iter().chain(&self.new.branches).next().map(|branch| branch.node)
        else {
            return;
        };
        let ends_in_jump = |block: &Block<'t>| {
            block.branches.last().is_some_and(|last| (!last.condition.bits).is_never_set())
        };
        // Where only one falls through, it matters which block is the next, and no dump says.
        let next = match ends_in_jump(self.old) == ends_in_jump(self.new) {
            true => self.context.terms.number(u64::BITS, NEXT_BLOCK.into()),
            false => self.context.opaque(node, DOUBT, u64::BITS, &[]),
        };
        let [old, new] = [self.old, self.new].map(|block| {
            block
                .branches
                .iter()
                .rfold(next.into(), |rest, branch| branch.condition.select(branch.target, rest))
        });
        self.add(|| Name::Successor, node, &[old], &[new]);
    }
}
