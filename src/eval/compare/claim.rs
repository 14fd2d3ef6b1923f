//! The term that is set where the new DAG may be wrong. If it never is, that is a proof.
//!
//! The new DAG must be right for all values of its undefined bits, and the old one needs only some that
//! match. A solver cannot choose those, so they are guessed. Any guess is sound, and a bad one only
//! costs the proof. Each lane has its own guesses, but for the bits of a `freeze`, which all lanes share.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::pair::Pair;
use crate::eval::block::Lane;
use crate::eval::term::{Op, Sign, Term, choices_in};

/// An old lane and the new one.
pub(super) type Goal<'t> = [Lane<'t>; 2];

/// Values for some choices, and what they make of the terms that were asked about.
#[derive(Default)]
struct Guess<'t> {
    values: HashMap<Term<'t>, Term<'t>>,
    done: HashMap<Term<'t>, Term<'t>>,
}

impl<'t> Guess<'t> {
    fn of(values: impl IntoIterator<Item = (Term<'t>, Term<'t>)>) -> Self {
        Self { values: values.into_iter().collect(), done: HashMap::new() }
    }

    fn apply(&mut self, term: Term<'t>) -> Term<'t> {
        if term.has_choice() {
            term.replace_choices(&mut self.done, &mut |part| self.values.get(&part).copied())
        } else {
            term
        }
    }

    fn wrong(&mut self, [old, new]: Goal<'t>) -> Term<'t> {
        let (bits, poison) = (self.apply(old.bits), self.apply(old.poison));
        !bits.equals(new.bits) & !poison | new.poison.unless(poison)
    }
}

impl<'t> Pair<'t> {
    pub(super) fn goals(&self) -> impl Iterator<Item = Goal<'t>> {
        self.outputs
            .changed
            .iter()
            .flat_map(|output| output.old.iter().zip(&output.new))
            .filter(|(old, new)| old != new)
            .map(|(old, new)| [*old, *new])
    }

    /// The lanes that are the same in both DAGs, and may share the bits of a `freeze` with others.
    pub(super) fn same_frozen(&self) -> impl Iterator<Item = &Lane<'t>> {
        self.outputs.same_choices.iter().filter(|_| !self.old.frozen.is_empty())
    }

    /// When one of the `goals` may be missed or the new DAG traps, and when the old DAG excuses that.
    pub(super) fn claim(&self, goals: &[Goal<'t>], trap: Term<'t>) -> [Term<'t>; 2] {
        let terms = self.context.terms;
        let side =
            |side: usize| goals.iter().flat_map(move |goal| [goal[side].bits, goal[side].poison]);
        let (all, shared) =
            (choices_in(side(0).chain([self.undefined])), choices_in(side(1).chain([trap])));
        let frozen = if all.is_empty() {
            HashSet::new()
        } else {
            choices_in(self.old.frozen.iter().copied())
        };
        // The first guess takes the new DAG's bits where it has the same choice, and else zeros.
        let plain =
            |choice: Term<'t>| if shared.contains(&choice) { choice } else { choice.like(0) };
        let guesses = |fixed: &HashMap<Term<'t>, Term<'t>>| {
            let fills: [&dyn Fn(Term<'t>) -> Term<'t>; 3] =
                [&plain, &|choice| choice.like(0), &|choice| choice.like(-1)];
            fills.map(|fill| {
                Guess::of(all.iter().map(|choice| {
                    (*choice, fixed.get(choice).copied().unwrap_or_else(|| fill(*choice)))
                }))
            })
        };
        let undefined =
            terms.any(guesses(&HashMap::new()).map(|mut guess| guess.apply(self.undefined)));

        // A lane whose terms are the same has pinned its frozen bits to the new DAG's.
        let pinned = choices_in(self.same_frozen().flat_map(|lane| [lane.bits, lane.poison]));
        let mut attempts = vec![
            frozen
                .iter()
                .map(|choice| {
                    (*choice, if pinned.contains(choice) { *choice } else { plain(*choice) })
                })
                .collect::<HashMap<_, _>>(),
        ];
        if frozen.iter().any(|choice| all.contains(choice) && !pinned.contains(choice)) {
            let mut solved = attempts[0].clone();
            goals
                .iter()
                .rev()
                .flat_map(|goal| invert(*goal))
                .filter(|(choice, _)| frozen.contains(choice) && !pinned.contains(choice))
                .for_each(|(choice, value)| _ = solved.insert(choice, value));
            attempts.push(solved);
        }
        let wrong = terms.all(attempts.iter().map(|fixed| {
            let mut guesses = guesses(fixed);
            terms.any(goals.iter().map(|&goal @ [old, _]| {
                let mut wrong = guesses[0].wrong(goal);
                if !wrong.is_never_set() && (old.bits.has_choice() || old.poison.has_choice()) {
                    let own = choices_in([old.bits, old.poison])
                        .into_iter()
                        .map(|choice| (choice, plain(choice)));
                    wrong =
                        wrong & Guess::of(own.chain(invert(goal)).chain(fixed.clone())).wrong(goal);
                    wrong = guesses[1..].iter_mut().fold(wrong, |wrong, guess| {
                        if wrong.is_never_set() { wrong } else { wrong & guess.wrong(goal) }
                    });
                }
                wrong
            }))
        }));
        [wrong | trap.unless(self.undefined), undefined]
    }
}

/// Values for the choices of the old lane that are likely to make it the new one.
fn invert<'t>([old, new]: Goal<'t>) -> HashMap<Term<'t>, Term<'t>> {
    /// Undefined bits that reach an output do so through a few operations.
    const MOST_STEPS: usize = 200;
    let (mut found, mut pending) = (HashMap::new(), vec![(old.bits, new.bits)]);
    for _ in 0..MOST_STEPS {
        let Some((term, wanted)) = pending.pop() else { break };
        let (arguments, start) = (term.arguments(), pending.len());
        match (term.op(), &arguments[..]) {
            (Op::Choice(_), _) => _ = found.insert(term, wanted),
            (Op::Not, &[a]) => pending.push((a, !wanted)),
            (Op::And, &[a, b]) => pending.extend([(a, wanted), (b, wanted)]),
            (Op::Xor, &[a, b]) => {
                pending.push(if b.has_choice() { (b, wanted ^ a) } else { (a, wanted ^ b) })
            }
            (Op::Select, &[condition, a, b]) => {
                pending.extend([(a, wanted), (b, wanted), (condition, a.equals(wanted))])
            }
            (Op::Repeat, &[bit]) => pending.push((bit, wanted.bit(0))),
            (Op::Extract(low), &[whole]) => {
                let (rest, end) = (found.get(&whole).copied().unwrap_or(whole), low + term.width());
                let below = (low > 0).then(|| rest.extract(0, low));
                let above = (end < whole.width()).then(|| rest.extract(end, whole.width() - end));
                pending.push((
                    whole,
                    term.terms().concat(below.into_iter().chain([wanted]).chain(above)),
                ));
            }
            (Op::Concat, pieces) => {
                let starts = pieces
                    .iter()
                    .scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.width())));
                pending.extend(
                    pieces
                        .iter()
                        .zip(starts)
                        .map(|(piece, start)| (*piece, wanted.extract(start, piece.width()))),
                );
            }
            (Op::Sum, [_, parts @ ..]) => {
                // The part that reaches the lowest bit can make up for the others.
                let parts =
                    parts.iter().tuples().filter_map(|(factor, part): (&Term<'t>, &Term<'t>)| {
                        Some((factor.value()?, *part))
                    });
                let solvable = parts.filter(|(factor, part)| {
                    part.has_choice() && factor.magnitude(Sign::Signed).count_ones() == 1
                });
                pending.extend(
                    solvable
                        .min_by_key(|(factor, part)| factor.trailing_zeros() + lowest_choice(*part))
                        .map(|(factor, part)| {
                            let missing =
                                if factor.is_negative() { term - wanted } else { wanted - term };
                            (
                                part,
                                part + missing
                                    .shr(factor.trailing_zeros(), Sign::Unsigned)
                                    .extract(0, part.width()),
                            )
                        }),
                );
            }
            _ => {}
        }
        let open = pending.split_off(start).into_iter().filter(|(part, _)| part.has_choice());
        pending.extend(open);
    }
    found
}

fn lowest_choice(term: Term<'_>) -> u32 {
    term.pieces().iter().take_while(|piece| !piece.has_choice()).map(|piece| piece.width()).sum()
}
