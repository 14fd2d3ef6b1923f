//! Finding the effect of the new DAG that each effect of the old one has become.

use itertools::Itertools;

use super::outputs::{Collector, Name};
use super::report::Obstacle;
use crate::eval::block::{Effect, EffectKind, Shape};
use crate::ir::{Endian, Opcode};

/// An effect of the old DAG, and those of the new one that do its work. A wide access may be split.
type Match<'e, 't> = (&'e Effect<'t>, Vec<&'e Effect<'t>>);

impl<'t> Collector<'_, 't> {
    /// Compares the effects from call to call, for as long as they correspond. Returns whether one
    /// without a meaning is left over, which may be how the block ends.
    pub(super) fn effects(&mut self) -> bool {
        let mut periods = [self.old, self.new]
            .map(|block| block.effects.iter().into_group_map_by(|effect| effect.past.calls));
        for calls in 0..=self.old.calls.max(self.new.calls) {
            let [old, mut added] =
                periods.each_mut().map(|periods| periods.remove(&calls).unwrap_or_default());
            let (matches, dropped): (Vec<Match<'_, 't>>, Vec<_>) = old
                .into_iter()
                .map(|effect| (effect, take_match(effect, &mut added)))
                .partition(|(_, new)| !new.is_empty());
            let dropped = dropped.into_iter().map(|(effect, _)| effect).collect_vec();
            matches.iter().for_each(|(old, new)| self.operands(old, new));
            self.order(&matches);
            if self.is_tail_call_for(&dropped, &added) {
                break;
            }
            let left = dropped.iter().chain(&added);
            let is_unclear = |effect: &&&Effect<'t>| {
                matches!(effect.kind, EffectKind::Unknown | EffectKind::LibraryCall)
            };
            let is_frame = |effect: &&&Effect<'t>| effect.kind == EffectKind::Frame;
            let mut unclear = left.clone().filter(is_unclear).collect_vec();
            // LLVM moves other accesses past a load or a store, even if that has no meaning here.
            if self.is_log && self.old.options.has_doubts {
                unclear.extend(
                    matches.iter().map(|(old, _)| old).filter(|old| is_unknown_access(old)),
                );
            }
            if unclear.is_empty() && self.is_log {
                unclear.extend(left.clone().filter(is_frame));
            }
            self.outputs.gaps.extend(
                unclear.iter().map(|effect| {
                    Obstacle::of_node(effect.node, effect.kind == EffectKind::Unknown)
                }),
            );
            if unclear.is_empty()
                && let Some(first) = left.clone().next()
            {
                let [old, new] = [&dropped, &added]
                    .map(|effects| effects.first().map_or("nothing", |effect| &effect.title));
                self.differ("an effect".into(), first.node, [old, new]);
            }
            if !unclear.is_empty() || left.clone().any(|effect| effect.is_call) {
                self.outputs.parting = Some(calls);
                return left
                    .copied()
                    .chain(periods.iter().flat_map(|later| later.values().flatten().copied()))
                    .any(|effect| effect.kind == EffectKind::Unknown);
            }
        }
        false
    }

    fn operands(&mut self, old: &Effect<'t>, new: &[&Effect<'t>]) {
        let is_sure = old.kind != EffectKind::Unknown || !self.is_log;
        let what = match old.kind {
            EffectKind::Call | EffectKind::LibraryCall => format!("call {}", old.past.calls + 1),
            EffectKind::Return => "the return".into(),
            EffectKind::Unknown => old.node.name().into(),
            EffectKind::Frame | EffectKind::Access => old.title.clone(),
        };
        let [was, is] = [&[old][..], new]
            .map(|parts| parts.iter().filter_map(|part| Some(part.access?.1)).sum::<u64>());
        // LLVM widens a load of a vector where its alignment makes that harmless.
        if was < is && self.is_log && old.operands.len() == 1
            || old.operands.len() != new[0].operands.len()
        {
            return self
                .outputs
                .gaps
                .push(Obstacle::at("(effects that do not correspond)", old.node));
        } else if was != is {
            return self.differ(
                format!("the size of {what}"),
                old.node,
                [&was.to_string(), &is.to_string()],
            );
        }
        self.outputs.same += 1;
        for (position, (name, before)) in old.operands.iter().enumerate() {
            // The parts of an access have the address of the first, and the bytes of all.
            let parts = new.iter().take(if position == 0 { 1 } else { new.len() });
            let after =
                parts.flat_map(|part| part.operands[position].1.iter().copied()).collect_vec();
            let link = if name.starts_with(['$', '%']) { "for" } else { "of" };
            let name = || {
                Name::Text(if link == "for" && old.kind == EffectKind::Return {
                    name.clone()
                } else {
                    format!("{name} {link} {what}")
                })
            };
            if let Some(output) = self.add(name, old.node, before, &after) {
                output.is_sure = is_sure;
            }
        }
    }

    fn order(&mut self, matches: &[Match<'_, 't>]) {
        let is_loosened = |[(first, firsts), (second, seconds)]: &[&Match<'_, 't>; 2]| {
            second.past.has(first.event)
                && !firsts
                    .iter()
                    .cartesian_product(seconds)
                    .all(|(first, second)| second.past.has(first.event))
        };
        let Some([(first, _), (second, _)]) = matches.iter().array_combinations().find(is_loosened)
        else {
            return;
        };
        if self.is_log
            && [first, second]
                .iter()
                .any(|effect| matches!(effect.kind, EffectKind::Unknown | EffectKind::Frame))
        {
            return self.outputs.gaps.push(Obstacle::at("(effects in another order)", second.node));
        }
        let [first, name] =
            [first, second].map(|effect| effect.node.dag.label_of(effect.node.index));
        self.differ(
            format!("the effect {name}"),
            second.node,
            [&format!("after {first}"), "free to come first"],
        );
    }

    /// Whether a return has become a jump to a library function that computes its value.
    fn is_tail_call_for(&mut self, dropped: &[&Effect<'t>], added: &[&Effect<'t>]) -> bool {
        let (
            [old @ Effect { kind: EffectKind::Return, .. }],
            [Effect { result: Some(result), .. }],
        ) = (dropped, added)
        else {
            return false;
        };
        let registers = old.operands.iter().filter(|(name, _)| name.starts_with('$'));
        let Ok((name, value)) = registers.exactly_one() else { return false };
        let result =
            Shape::of_lanes(value).and_then(|shape| shape.recast(&[*result], Endian::Little));
        result
            .map(|result| self.add(|| Name::Text(name.clone()), old.node, value, &result).is_some())
            .is_some()
    }
}

fn is_unknown_access(effect: &Effect<'_>) -> bool {
    effect.kind == EffectKind::Unknown
        && matches!(effect.node.opcode(), Opcode::LOAD | Opcode::STORE)
}

/// Takes from `new` the effect with the same title and, if there is a choice, the same operands.
fn take_match<'e, 't>(old: &Effect<'t>, new: &mut Vec<&'e Effect<'t>>) -> Vec<&'e Effect<'t>> {
    let is_alike = |effect: &&Effect<'t>| effect.title == old.title;
    let has_same = |count: usize| {
        new.iter().position(|effect| {
            is_alike(effect)
                && effect.operands.iter().take(count).eq(old.operands.iter().take(count))
        })
    };
    let Some(first) = has_same(usize::MAX).or_else(|| has_same(1)).or_else(|| has_same(0)) else {
        return Vec::new();
    };
    let mut parts = vec![new.remove(first)];
    // A volatile access of a type that the target lacks is made in parts.
    while let (Some((_, len)), Some((start, _))) =
        (old.access.filter(|_| old.title.contains("volatile")), parts[0].access)
    {
        let covered: u64 = parts.iter().filter_map(|part| Some(part.access?.1)).sum();
        let is_beside = |(address, own)| {
            start.distance_from(address) == Some(own)
                || start.plus(covered).distance_from(address) == Some(0)
        };
        let Some(next) = new.iter().position(|effect| {
            covered < len && is_alike(effect) && effect.access.is_some_and(is_beside)
        }) else {
            break;
        };
        let is_last = new[next]
            .access
            .is_some_and(|(address, _)| address.distance_from(start) == Some(covered));
        parts.insert(if is_last { parts.len() } else { 0 }, new.remove(next));
    }
    parts
}
