//! One set of values for the inputs. Each is drawn when it is first needed, so that it can suit the type
//! that it is read as.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::draw::{Dealer, Hints};
use super::{Function, Input, Object, ObjectKind, Place, Wanted};
use crate::eval::block::Context;
use crate::eval::prove::Assignment;
use crate::eval::term::{Bits, Cone, Op, Partial, Run, Sign, Term};
use crate::ir::Endian;

/// What a run makes of undefined bits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choices {
    /// They stay undefined, which gives all that a DAG may do.
    Open,
    /// They get values, which gives one thing that it may do.
    Made,
    /// They are zero.
    Zero,
}

/// A choice or a function, its width, and its arguments.
type Key = (Op, u32, Vec<Bits>);

#[derive(Clone, Default)]
pub(crate) struct Sample<'t> {
    /// Without one, an input that has no value yet is zero.
    dealer: Option<Dealer>,
    values: HashMap<Key, Bits>,
    /// What a term gives if `values` does not say.
    preferred: HashMap<Term<'t>, Bits>,
    /// The address of each object so far, and the width of a pointer to it.
    pub(crate) objects: Vec<(Object, Bits)>,
}

impl<'t> Sample<'t> {
    pub(crate) fn new(hints: Rc<Hints>, seed: u64) -> Self {
        Self { dealer: Some(Dealer::new(hints, seed)), ..Self::default() }
    }

    /// The sample in which each term has the value beside it. Where two turn out to be one input, as two
    /// loads from one address are, the first to be read counts.
    pub(crate) fn of_terms(values: impl IntoIterator<Item = (Term<'t>, Bits)>) -> Self {
        Self { preferred: values.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn of_solution(solution: Vec<Assignment<'t>>) -> Self {
        let mut sample =
            Self::of_terms(solution.iter().map(|found| (found.term, found.value.clone())));
        for Assignment { term, arguments, value } in
            solution.into_iter().filter(|found| !found.arguments.is_empty())
        {
            sample.values.insert((term.op(), term.width(), arguments), value);
        }
        sample
    }

    /// Runs the terms. A function that `is_unknown` gives undefined bits, and any other is an input.
    pub(crate) fn run<'c>(
        &mut self,
        context: &Context<'t>,
        cone: &'c Cone<'t>,
        choices: Choices,
        is_unknown: &dyn Fn(&Function) -> bool,
    ) -> Run<'c, 't> {
        cone.run(|term, arguments| {
            let (function, width) = (context.function(term), term.width());
            let arguments: Option<Vec<Bits>> =
                arguments.iter().map(|argument| argument.defined().cloned()).collect();
            match (function, choices, arguments) {
                (None, Choices::Zero, _) => Bits::zero(width).into(),
                (None, Choices::Open, _) | (.., None) => Partial::undefined(width),
                (Some(function), ..) if is_unknown(function) => Partial::undefined(width),
                (_, _, Some(arguments)) => {
                    self.value(context, term, (term.op(), width, arguments)).into()
                }
            }
        })
    }

    fn value(&mut self, context: &Context<'t>, term: Term<'t>, key: Key) -> Bits {
        let (function, width) = (context.function(term), term.width());
        if let Some(Function::Memory { calls, .. }) = function
            && let Some(given) = self.given_byte(context.given, *calls, &key.2[0])
        {
            return given;
        }
        if let Some(known) = self.values.get(&key) {
            return known.clone();
        }
        let preferred = self.preferred.get(&term).cloned();
        let value = match (function, preferred, &mut self.dealer) {
            (Some(Function::Object(object)), preferred, _) => {
                self.place(context.given, object, width, preferred)
            }
            (_, Some(preferred), _) => preferred,
            (.., None) => Bits::zero(width),
            (Some(Function::Register { format, .. }), _, Some(dealer)) => {
                dealer.lane(width, *format)
            }
            (Some(Function::Memory { .. }), _, Some(dealer)) => {
                draw_bytes(dealer, &mut self.values, &key, context.wanted.get(&term))
            }
            // Most runs should have no poison, since it excuses so much.
            (Some(Function::Poison { .. }), _, Some(dealer)) => {
                Bits::new(1, (dealer.random.below(8) == 0).into())
            }
            (Some(_), _, Some(dealer)) => dealer.random.bits(width),
            (None, _, Some(dealer)) => dealer.random.filler(width),
        };
        self.values.insert(key, value.clone());
        value
    }

    fn given_byte(&self, given: &[Input], calls: u32, address: &Bits) -> Option<Bits> {
        given.iter().rev().filter(|input| input.calls == calls).find_map(|input| {
            let Place::Memory(object, offset) = &input.place else { return None };
            let start = match object {
                Some(name) => {
                    self.objects.iter().find(|(object, _)| *object.name == **name)?.1.clamped()
                }
                None => 0,
            };
            let position = address.clamped().checked_sub(start.wrapping_add(*offset))?;
            Some(input.numbers.get(usize::try_from(position).ok()?)?.resize(u8::BITS, Sign::Signed))
        })
    }

    /// The high bits of an object's address.
    fn place(
        &mut self,
        given: &[Input],
        object: &Object,
        width: u32,
        preferred: Option<Bits>,
    ) -> Bits {
        let low = object_alignment(width);
        let is_it =
            |input: &&Input| matches!(&input.place, Place::Address(name) if **name == *object.name);
        let given = given
            .iter()
            .rfind(is_it)
            .and_then(|input| Some(input.numbers.first()?.field(low, width)));
        let high = given.or(preferred).unwrap_or_else(|| usual_place(object, width));
        self.objects.push((object.clone(), high.resize(width + low, Sign::Unsigned).shl(low)));
        high
    }

    /// The inputs that a run has read, as they can be given again. Its cone must have all registers.
    pub(crate) fn inputs(
        &self,
        context: &Context<'t>,
        cone: &Cone<'t>,
        run: &Run<'_, 't>,
    ) -> Vec<Input> {
        let input =
            |place, calls, numbers| Input { place, calls, numbers, poison_lanes: Vec::new() };
        let registers = context.registers.iter().map(|read| Input {
            poison_lanes: read.lanes.iter().positions(|lane| run.is_set(lane.poison)).collect(),
            ..input(
                Place::Register((*read.name).into()),
                read.calls,
                read.lanes.iter().map(|lane| run.value(lane.bits).bits.clone()).collect(),
            )
        });
        // Shorter names come first, so that %9 is before %10.
        let registers =
            registers.sorted_by_cached_key(|input| (input.calls, input.name().len(), input.name()));
        let is_moved = |(object, start): &&(Object, Bits)| {
            let low = super::alignment_bits(start.width());
            start.field(low, start.width() - low) != usual_place(object, start.width() - low)
        };
        let objects = self.objects.iter().filter(is_moved).map(|(object, start)| {
            input(Place::Address((*object.name).into()), 0, vec![start.clone()])
        });
        let bytes = cone.terms().iter().filter_map(|term| {
            let Function::Memory { calls, .. } = context.function(*term)? else { return None };
            Some((
                (*calls, self.name_of(run.value(term.argument(0)).defined()?)),
                run.value(*term).bits.clone(),
            ))
        });
        let bytes = bytes
            .collect::<BTreeMap<_, _>>()
            .into_iter()
            .map(|((calls, place), byte)| input(place, calls, vec![byte]));
        #[allow(clippy::result_large_err, reason = "that is how `coalesce` gives both items back")]
        let memory = bytes.coalesce(|mut low, high| {
            match low.calls == high.calls && low.place.plus(low.numbers.len()) == high.place {
                true => {
                    low.numbers.extend(high.numbers);
                    Ok(low)
                }
                false => Err((low, high)),
            }
        });
        registers.chain(objects).chain(memory).collect()
    }

    /// An address by the object that it lies in, if it does.
    pub(crate) fn name_of(&self, address: &Bits) -> Place {
        let within = |(object, start): &(Object, Bits)| {
            let offset = (start.width() == address.width()).then(|| address.sub(start))?;
            let has_name = matches!(object.kind, ObjectKind::Global | ObjectKind::Frame(_));
            (has_name && offset.leading_zeros() > slot_bits(start.width()))
                .then(|| Place::Memory(Some((*object.name).into()), offset.clamped()))
        };
        self.objects.iter().find_map(within).unwrap_or(Place::Memory(None, address.clamped()))
    }
}

/// The low bits that an object's address has besides `high` others. Of two widths that fit, such as 31
/// and 32, a pointer has the greater.
pub(crate) fn object_alignment(high: u32) -> u32 {
    (0..=high.max(u32::BITS)).rfind(|low| super::alignment_bits(high + low) == *low).unwrap_or(0)
}

/// Each object has a slot of the address space to itself, which so many top bits choose. That leaves
/// it 1 MiB of 32 bits.
pub(crate) fn slot_bits(pointer_width: u32) -> u32 {
    pointer_width * 3 / 8
}

/// The high bits of the address that an object has unless a difference needs another. It depends on the
/// name alone, so that every dump has the object in one place.
pub(crate) fn usual_place(object: &Object, width: u32) -> Bits {
    /// The frame objects of incoming arguments have negative numbers, and seldom go below this.
    const LEAST_FRAME_INDEX: i128 = -32;
    // This is FNV-1a, since a seed must give the same run in every release.
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = object.name.bytes().fold(0xcbf2_9ce4_8422_2325, mix);
    // The top two bits keep frame objects from the rest, and all from both ends of memory.
    let (quarter, number) = match object.kind {
        ObjectKind::Frame(index) => (2, (i128::from(index) - LEAST_FRAME_INDEX) as u128),
        _ => (1, (hash ^ hash >> 32).into()),
    };
    let slot = slot_bits(width + object_alignment(width));
    let number = Bits::new(slot - 2, number).resize(width, Sign::Unsigned);
    Bits::new(width, quarter).shl(slot - 2).or(&number).shl(width - slot)
}

/// Draws the whole value that a byte is a part of, and gives that byte.
fn draw_bytes(
    dealer: &mut Dealer,
    values: &mut HashMap<Key, Bits>,
    (op, _, address): &Key,
    wanted: Option<&Wanted>,
) -> Bits {
    let Some(&Wanted { position, width, format, endian }) = wanted else {
        return dealer.lane(u8::BITS, None);
    };
    let len = width.div_ceil(u8::BITS);
    let value = dealer.lane(width, format).resize(u8::BITS * len, Sign::Unsigned);
    let byte = |number: u32| {
        value.field(
            u8::BITS * if endian == Endian::Big { len - 1 - number } else { number },
            u8::BITS,
        )
    };
    let distance = |bytes: u32| Bits::new(address[0].width(), bytes.into());
    for number in 0..len {
        let own = address[0].add(&distance(number)).sub(&distance(position));
        values.entry((*op, u8::BITS, vec![own])).or_insert_with(|| byte(number));
    }
    byte(position)
}
