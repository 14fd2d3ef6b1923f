//! Whether the outputs of one run are among those that another allows.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Dag, NodeIndex};
use crate::eval::{Address, Byte, Datum, Doubt, Effect, Inputs, Outcome, Run, Successor};
use crate::ir::{Opcode, Payload};
use crate::sort;

/// One output that the new DAG has wrong.
#[derive(Clone, Debug)]
pub(super) struct Difference {
    pub(super) output: String,
    pub(super) old: String,
    pub(super) new: String,
}

#[derive(Default)]
pub(super) struct Tally {
    /// How many outputs were compared, and how many could not be.
    pub(super) compared: usize,
    pub(super) open: usize,
    pub(super) differences: Vec<Difference>,
}

/// How far the effects of two runs correspond.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alignment {
    Same,
    /// They have the same calls, but not the same nodes with unknown effects.
    OtherEffects,
    /// A call may stand for a node of the other DAG, as a library call does.
    OtherCalls,
}

pub(super) fn alignment(old: &Run<'_>, new: &Run<'_>) -> Alignment {
    if old.outcome.effects.is_empty() && new.outcome.effects.is_empty() {
        return Alignment::Same;
    }
    let [old_unknown, new_unknown] = [old, new].map(|run| {
        let unknown = run.outcome.effects.iter().filter(|effect| !effect.is_call);
        sort::sorted(unknown.map(|effect| run.program.dag.view(effect.node).name()), |name| *name)
    });
    let [old_calls, new_calls] = [old, new].map(|run| {
        let calls = || run.outcome.effects.iter().filter(|effect| effect.is_call);
        (calls().count(), calls().filter(|call| names_library(run.program.dag, call.node)).count())
    });
    match (old_unknown == new_unknown, old_calls, new_calls) {
        (true, (_, old_library), (_, new_library)) if old_library == new_library => Alignment::Same,
        (false, ..) if old_calls == new_calls => Alignment::OtherEffects,
        _ => Alignment::OtherCalls,
    }
}

/// Whether the callee is an external symbol, under any wrappers of its address.
fn names_library(dag: &Dag, call: NodeIndex) -> bool {
    /// A load from the table of addresses, its wrapper, and the symbol.
    const MOST_STEPS: usize = 4;
    let next = |node: &crate::dag::Node<'_>| {
        node.operand_nodes()
            .map(|operand| operand.index)
            .nth(usize::from(node.opcode() == Opcode::LOAD))
    };
    let mut callee =
        std::iter::successors(dag.view(call).operand_node(1), |node| dag.try_view(next(node)?));
    callee
        .by_ref()
        .take(MOST_STEPS)
        .any(|node| matches!(node.payload(), Some(Payload::External(_))))
}

/// Two runs on the same inputs.
pub(super) struct Outputs<'a, 'd> {
    pub(super) old: &'a Run<'d>,
    pub(super) new: &'a Run<'d>,
    pub(super) doubt: Doubt,
    pub(super) tally: Tally,
}

impl Outputs<'_, '_> {
    pub(super) fn compare(mut self, inputs: &mut Inputs) -> Tally {
        let alignment = if self.doubt == Doubt::UnknownAfterCalls {
            Alignment::OtherCalls
        } else {
            alignment(self.old, self.new)
        };
        self.roots();
        self.registers(alignment);
        self.successor();
        if alignment == Alignment::Same {
            self.effects();
            self.memory(inputs);
        } else {
            self.tally.open += 1;
        }
        self.tally
    }

    fn differ(&mut self, output: String, old: impl ToString, new: impl ToString) {
        self.tally.compared += 1;
        self.tally.differences.push(Difference {
            output,
            old: old.to_string(),
            new: new.to_string(),
        });
    }

    fn value(&mut self, output: impl FnOnce() -> String, old: &Datum, new: &Datum) {
        match (old.as_lanes(), new.as_lanes()) {
            _ if old.is_unknown() || new.is_unknown() => self.tally.open += 1,
            (Some(before), Some(after))
                if before.len() != after.len() || before[0].width() != after[0].width() =>
            {
                self.tally.open += 1
            }
            (Some(before), Some(after))
                if before.iter().zip(after).all(|(old, new)| old.allows(new)) =>
            {
                self.tally.compared += 1
            }
            (Some(_), Some(_)) => self.differ(output(), old, new),
            (None, None) => {}
            _ => self.tally.open += 1,
        }
    }

    fn roots(&mut self) {
        let (old, new) = (self.old, self.new);
        let [old_count, new_count] = [old, new].map(|run| run.program.dag.roots().count());
        // A mirror's roots are its effects too, and a pass may drop one of those.
        if old_count != new_count {
            return self.tally.open += 1;
        }
        for (number, (before, after)) in
            old.program.dag.roots().zip(new.program.dag.roots()).enumerate()
        {
            let has_value = |run: &Run<'_>, root| {
                run.program.dag.type_of(root).is_some_and(|ty| ty != crate::ir::ValueType::CHAIN)
            };
            if has_value(old, before) || has_value(new, after) {
                let name =
                    || if old_count == 1 { "the root".into() } else { format!("root {number}") };
                self.value(name, old.value(before.output()), new.value(after.output()));
            }
        }
    }

    fn registers(&mut self, alignment: Alignment) {
        let (old, new) = (self.old, self.new);
        let [before, after] = [old, new].map(|run| {
            let writes = run.outcome.registers.iter().enumerate();
            let by_name = writes.map(|(position, write)| {
                ((run.program.dag.view(write.register).payload(), write.calls), position)
            });
            by_name.collect::<HashMap<_, _>>()
        });
        for (position, write) in old.outcome.registers.iter().enumerate() {
            let key = (old.program.dag.view(write.register).payload(), write.calls);
            let (Some(Payload::Register(register)), true) = (key.0, before[&key] == position)
            else {
                continue;
            };
            let name = || match old
                .outcome
                .effects
                .iter()
                .any(|effect| effect.is_call && effect.calls == write.calls)
            {
                true if register.virtual_number().is_none() => {
                    format!("{register} for call {}", write.calls + 1)
                }
                _ => register.to_string(),
            };
            let is_for_effect = register.virtual_number().is_none() && alignment != Alignment::Same;
            match after.get(&key).map(|position| &new.outcome.registers[*position].value) {
                _ if is_for_effect && alignment == Alignment::OtherCalls => self.tally.open += 1,
                Some(value) => self.value(name, &write.value, value),
                None if is_for_effect || write.value.is_unknown() => self.tally.open += 1,
                None if write
                    .value
                    .as_lanes()
                    .into_iter()
                    .flatten()
                    .all(|lane| lane.is_poison() || lane.mask().not().is_zero()) => {}
                None => self.differ(name(), &write.value, "not set"),
            }
        }
    }

    fn successor(&mut self) {
        match (self.old.outcome.successor, self.new.outcome.successor) {
            (Successor::Unknown, _) | (_, Successor::Unknown) => self.tally.open += 1,
            (Successor::Next, Successor::Next) => {}
            (old, new) if old == new => self.tally.compared += 1,
            // The log does not say which block is the next.
            (Successor::Next, _) | (_, Successor::Next) if self.falls_through_in_one_only() => {
                self.tally.open += 1
            }
            (old, new) => self.differ(
                "the successor".into(),
                describe(self.old, old),
                describe(self.new, new),
            ),
        }
    }

    fn falls_through_in_one_only(&self) -> bool {
        let ends_in_jump = |run: &Run<'_>| {
            run.program
                .dag
                .get(run.program.dag.root())
                .is_ok_and(|root| root.opcode() == Opcode::BR)
        };
        ends_in_jump(self.old) != ends_in_jump(self.new)
    }

    fn effects(&mut self) {
        let [before, after] = [self.old, self.new].map(|run| {
            sort::sorted(&run.outcome.effects, |effect| {
                (effect.calls, effect.is_call, run.program.dag.view(effect.node).name())
            })
        });
        let count = |effects: &[&Effect]| effects.iter().filter(|effect| effect.is_call).count();
        if before.len() != after.len() {
            return self.differ("the number of calls".into(), count(&before), count(&after));
        }
        for (old, new) in before.into_iter().zip(after) {
            // What an unknown node reads of its operands is unknown too.
            let is_open = old.operands.len() != new.operands.len()
                || !old.is_call && self.doubt != Doubt::Guessed;
            self.tally.open += usize::from(is_open);
            for (old_operand, new_operand) in
                old.operands.iter().zip(&new.operands).filter(|_| !is_open)
            {
                self.value(
                    || format!("the callee of call {}", old.calls + 1),
                    old_operand,
                    new_operand,
                );
            }
        }
    }

    fn memory(&mut self, inputs: &mut Inputs) {
        let (old, new) = (&self.old.outcome, &self.new.outcome);
        if old.is_memory_unknown || new.is_memory_unknown {
            return self.tally.open += 1;
        }
        let is_output = |address: &Address| {
            let temporaries =
                [self.old, self.new].into_iter().flat_map(|run| &run.program.objects().temporaries);
            let ended = old
                .ended
                .iter()
                .filter(|(calls, _)| *calls == address.calls)
                .map(|(_, object)| object);
            !temporaries.chain(ended).any(|object| object.contains(&address.byte))
        };
        let written = [old, new]
            .into_iter()
            .flat_map(|outcome| outcome.memory.iter())
            .filter(|(_, stored)| stored.is_output);
        let is_plainly_same = |address: &Address| matches!(stored(old, *address), Some(byte @ Byte::Known { .. }) if Some(byte) == stored(new, *address));
        let mut count = 0;
        let doubtful = written
            .map(|(address, _)| address)
            .inspect(|_| count += 1)
            .filter(|address| !is_plainly_same(address) && is_output(address));
        // The order of a hash table must not decide what is drawn.
        let doubtful = sort::distinct(doubtful);
        self.tally.compared += usize::from(count > doubtful.len());

        let mut wrong = Vec::new();
        for address in doubtful {
            let [before, after] = [old, new].map(|outcome| {
                stored(outcome, address)
                    .or_else(|| inputs.byte(address).map(Byte::defined))?
                    .to_lane()
            });
            match before.zip(after) {
                None => self.tally.open += 1,
                Some((before, after)) if before.allows(&after) => self.tally.compared += 1,
                Some((before, after)) => wrong.push((address, before, after)),
            }
        }
        for bytes in wrong.chunk_by(|(left, ..), (right, ..)| left.plus(1) == *right) {
            let (Address { calls, byte }, ..) = bytes[0];
            let time = if old.effects.iter().any(|effect| effect.is_call && effect.calls == calls) {
                format!(" for call {}", calls + 1)
            } else {
                String::new()
            };
            let (before, after) = (
                bytes.iter().map(|(_, old, _)| old).join(","),
                bytes.iter().map(|(.., new)| new).join(","),
            );
            self.differ(format!("memory at {byte:#x}{time}"), before, after);
        }
    }
}

fn stored(outcome: &Outcome, address: Address) -> Option<Byte> {
    Some(outcome.memory.get(address).filter(|stored| stored.is_output)?.byte)
}

/// A block is called as its operand is.
fn describe(run: &Run<'_>, successor: Successor) -> String {
    let names = |payload: &&Payload| matches!(payload, Payload::Block { address, .. } if Successor::Block(*address) == successor);
    let block = run.program.dag.nodes().filter_map(|node| node.payload()).find(names);
    block.map_or_else(|| successor.to_string(), |block| format!("BasicBlock{block}"))
}
