//! Making the inputs of a difference small, so that a person can follow them.

use super::trial::{Case, Finding, Trial};
use crate::eval::{Bits, Input, Place};
use crate::sort;

/// How many nodes may be evaluated for it: about a tenth of a second.
const WORK: usize = 200_000;

/// A pointer is not shrunk below this, since nobody would believe a witness that loads from null.
const FIRST_PAGE: u64 = 0x1000;

/// Returns all the inputs that both DAGs read. `trial` must differ on `case`.
pub(super) fn shrink(trial: &mut Trial<'_>, case: Case) -> Vec<Input> {
    trial.records = true;
    trial.judge(case);
    let (mut best, mut nulls) = (trial.inputs.recorded().to_vec(), null_accesses(trial));
    let mut tries = WORK / (trial.old.program.len() + trial.new.program.len() + best.len()).max(1);
    // Another pointer makes other memory an input, so the list can change on the way.
    let (mut position, mut lane) = (0, 0);
    while let Some(input) = best.get(position).filter(|_| tries > 0) {
        let Some(number) = input.numbers.get(lane).cloned() else {
            (position, lane) = (position + 1, 0);
            continue;
        };
        let pointer = matches!(input.place, Place::Register(_))
            .then(|| Bits::new(number.width(), FIRST_PAGE * (position as u64 + 1)));
        let improved = candidates(&number, pointer).take(tries).find(|candidate| {
            let is_smaller = candidate.to_big() < number.to_big();
            if !is_smaller && nulls == 0 {
                return false;
            }
            let mut given = best.clone();
            given[position].numbers[lane] = candidate.clone();
            trial.inputs.give(&given);
            tries -= 1;
            matches!(trial.judge(case), Finding::Different(_))
                && (null_accesses(trial), !is_smaller) < (nulls, true)
        });
        match improved {
            Some(_) => (best, nulls) = (trial.inputs.recorded().to_vec(), null_accesses(trial)),
            None => lane += 1,
        }
    }
    // Shorter names first, so that %9 comes before %10.
    sort::by_key(&mut best, |input| {
        (input.calls, matches!(input.place, Place::Memory(_)), input.name().len(), input.name())
    });
    best
}

/// The boldest come first.
fn candidates(number: &Bits, pointer: Option<Bits>) -> impl Iterator<Item = Bits> {
    let width = number.width();
    let low_parts =
        std::iter::successors(Some(4), |bits| Some(2 * bits)).take_while(move |bits| *bits < width);
    let low_parts = low_parts.map(move |bits| number.and(&Bits::ones(width).shl(bits).not()));
    let without_bit = (0..width)
        .rev()
        .filter(|bit| number.bit(*bit))
        .map(move |bit| number.xor(&Bits::new(width, 1).shl(bit)));
    [0, 1]
        .map(|small| Bits::new(width, small))
        .into_iter()
        .chain(pointer)
        .chain(low_parts)
        .chain(without_bit)
}

fn null_accesses(trial: &Trial<'_>) -> usize {
    trial.old.outcome.accesses.iter().filter(|access| access.start.byte < FIRST_PAGE).count()
}
