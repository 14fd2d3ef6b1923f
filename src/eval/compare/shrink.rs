//! Making the inputs of a difference small, so that a person can follow them.

use itertools::Itertools;

use super::trial::Trial;
use crate::eval::inputs::{Choices, Function, Sample};
use crate::eval::term::{Bits, Cone, Op, Term};

/// How many bits of terms may be run for it: a few tenths of a second.
const WORK: usize = 200_000_000;
/// Running a term takes about as long as one of so many bits does.
const LEAST_BITS: usize = 128;
/// A pointer is not shrunk below this, since nobody would believe a witness that loads from null.
const FIRST_PAGE: u128 = 0x1000;

type Leaves<'t> = Vec<(Term<'t>, Bits)>;

/// The pair must differ on `sample`.
pub(super) fn shrink<'t>(trial: &Trial<'_, 't>, mut sample: Sample<'t>) -> Sample<'t> {
    let context = &trial.pair.context;
    let cone = Cone::new(context.terms, trial.cones.iter().flat_map(Cone::terms).copied());
    let run = sample.run(context, &cone, Choices::Made, &|_| false);
    let leaves =
        cone.terms().iter().filter(|term| matches!(term.op(), Op::Function(_) | Op::Choice(_)));
    let mut best: Leaves<'t> = leaves.map(|leaf| (*leaf, run.value(*leaf).bits.clone())).collect();

    let is_exact = !trial.judge(&mut sample, false).is_some_and(|finding| finding.is_wrong());
    // It gives the number of accesses near null, if the pair differs.
    let nulls_in = |leaves: &Leaves<'t>| {
        let mut sample = Sample::of_terms(leaves.iter().cloned());
        trial.judge(&mut sample, is_exact).filter(|finding| finding.is_wrong())?;
        let run = sample.run(context, &trial.cones[0], Choices::Made, &|_| false);
        Some(
            trial
                .addresses
                .iter()
                .filter(|address| u128::from(run.value(**address).bits.clamped()) < FIRST_PAGE)
                .count(),
        )
    };
    let Some(mut nulls) = nulls_in(&best) else { return sample };
    let cost: usize = cone.terms().iter().map(|term| LEAST_BITS.max(term.width() as usize)).sum();
    let mut tries = WORK / (3 * cost) / if is_exact { 16 } else { 1 };
    let mut attempt = |best: &mut Leaves<'t>, changes: &[(usize, Bits)]| {
        let is_smaller =
            changes.iter().any(|(position, value)| value.to_big() < best[*position].1.to_big());
        if tries == 0 || !is_smaller && nulls == 0 {
            return false;
        }
        tries -= 1;
        let mut leaves = best.clone();
        changes.iter().for_each(|(position, value)| leaves[*position].1 = value.clone());
        let found = nulls_in(&leaves).filter(|own| (*own, !is_smaller) < (nulls, true));
        found.map(|own| (*best, nulls) = (leaves, own)).is_some()
    };

    let is_free = |(leaf, _): &(Term<'t>, Bits)| {
        !matches!(context.function(*leaf), Some(Function::Object(_)))
    };
    let free = best.iter().positions(is_free).collect_vec();
    // Most lanes and bytes do not matter, so many are cleared at once.
    for size in std::iter::successors(Some(free.len() / 2), |size| Some(size / 2))
        .take_while(|size| *size > 1)
    {
        for chunk in free.chunks(size) {
            let zeros = chunk
                .iter()
                .map(|position| (*position, Bits::zero(best[*position].1.width())))
                .collect_vec();
            attempt(&mut best, &zeros);
        }
    }
    for (number, position) in (1..).zip(free) {
        while candidates(best[position].1.clone(), FIRST_PAGE * number)
            .any(|value| attempt(&mut best, &[(position, value)]))
        {}
    }
    Sample::of_terms(best)
}

/// The boldest come first.
fn candidates(number: Bits, pointer: u128) -> impl Iterator<Item = Bits> {
    let (width, whole) = (number.width(), number.clone());
    let low_parts =
        std::iter::successors(Some(4), |bits| Some(2 * bits)).take_while(move |bits| *bits < width);
    let low_parts = low_parts.map(move |bits| whole.and(&Bits::ones(width).shl(bits).not()));
    let ones = (0..width).rev().filter(|bit| number.bit(*bit)).collect_vec();
    let without_bit = ones.into_iter().map(move |bit| number.xor(&Bits::power(width, bit)));
    [0, 1, pointer]
        .map(|small| Bits::new(width, small))
        .into_iter()
        .chain(low_parts)
        .chain(without_bit)
}
