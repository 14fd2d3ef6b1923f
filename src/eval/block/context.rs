//! What the DAGs of one question share: their inputs, the functions that have no meaning, and the names
//! of undefined bits.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::lane::{Lane, Lanes, Shape};
use crate::dag::Node;
use crate::eval::inputs::{Function, Input, Place, Wanted};
use crate::eval::prove::Details;
use crate::eval::target::{Consulted, Family, Machine};
use crate::eval::term::{Format, Op, Sign, Term, Terms};
use crate::ir::{Endian, ValueType};

/// A register that a DAG has read.
pub(crate) struct ReadRegister<'t> {
    pub(crate) name: Rc<str>,
    pub(crate) calls: u32,
    pub(crate) lanes: Lanes<'t>,
}

pub(crate) struct Context<'t> {
    pub(crate) terms: &'t Terms,
    machine: Machine,
    pub(crate) consulted: Consulted,
    pub(crate) given: &'t [Input],
    /// The given inputs that do not fit the type that they were read as.
    pub(crate) misfits: Vec<String>,
    /// Whether an incoming register may be poison, as an operand of a rewrite may.
    pub(crate) has_poison_inputs: bool,
    /// Whether an object's address is unknown, and not an aligned input.
    pub(crate) hides_addresses: bool,
    pub(crate) functions: Vec<Function>,
    numbers: HashMap<Function, u32>,
    /// By the number of a function without a meaning, the first node that needed it.
    pub(crate) users: HashMap<u32, Node<'t>>,
    pub(crate) registers: Vec<ReadRegister<'t>>,
    register_positions: HashMap<(Rc<str>, u32), usize>,
    /// For a byte of the first contents of memory, the kind of value that it is read as.
    pub(crate) wanted: HashMap<Term<'t>, Wanted>,
    /// What follows from accesses that may overlap. These terms are large, and few proofs need to know more
    /// of them than that both DAGs have them.
    pub(crate) details: Details<'t>,
    choices: HashMap<(u64, u32), u32>,
    /// How often the DAG that is being lowered has made each kind of choice.
    choice_counts: HashMap<u64, u32>,
}

impl<'t> Context<'t> {
    pub(crate) fn new(terms: &'t Terms, machine: Machine, given: &'t [Input]) -> Self {
        Self {
            terms,
            machine,
            consulted: Consulted::default(),
            given,
            misfits: Vec::new(),
            has_poison_inputs: false,
            hides_addresses: false,
            functions: Vec::new(),
            numbers: HashMap::new(),
            users: HashMap::new(),
            registers: Vec::new(),
            register_positions: HashMap::new(),
            wanted: HashMap::new(),
            details: Details::default(),
            choices: HashMap::new(),
            choice_counts: HashMap::new(),
        }
    }

    pub(crate) fn family(&self) -> Option<Family> {
        self.machine.family
    }

    pub(crate) fn endian(&mut self) -> Endian {
        self.consulted.endian = true;
        self.machine.endian
    }

    /// How 1 is extended to give "true" in a boolean of type `ty`.
    pub(crate) fn booleans(&mut self, ty: ValueType) -> Sign {
        self.consulted.booleans |= ty.element() != ValueType::I1;
        if ty.lanes().is_some() {
            self.machine.booleans.vector
        } else {
            self.machine.booleans.scalar
        }
    }

    pub(crate) fn vscale(&mut self) -> u32 {
        self.consulted.vscale = true;
        self.machine.vscale
    }

    pub(crate) fn shape(&mut self, ty: ValueType) -> Option<Shape> {
        Shape::of(ty, if ty.is_scalable() { self.vscale() } else { 1 })
    }

    pub(crate) fn apply(
        &mut self,
        function: Function,
        width: u32,
        arguments: &[Term<'t>],
    ) -> Term<'t> {
        let number = *self.numbers.entry(function).or_insert_with_key(|function| {
            self.functions.push(function.clone());
            self.functions.len() as u32 - 1
        });
        self.terms.make(Op::Function(number), width, arguments)
    }

    /// The function that a term applies, if it is one.
    pub(crate) fn function(&self, term: Term<'t>) -> Option<&Function> {
        let Op::Function(number) = term.op() else { return None };
        self.functions.get(number as usize)
    }

    /// What `node` gives, where all that is known is that the same `name` and arguments give the same.
    pub(crate) fn opaque(
        &mut self,
        node: Node<'t>,
        name: &str,
        width: u32,
        arguments: &[Term<'t>],
    ) -> Term<'t> {
        let term = self.apply(Function::Opaque(name.into()), width, arguments);
        if let Op::Function(number) = term.op() {
            self.users.entry(number).or_insert(node);
        }
        term
    }

    /// Call it before each DAG is lowered.
    pub(crate) fn start_dag(&mut self) {
        self.choice_counts.clear();
    }

    /// Undefined bits that are new to this DAG. Another DAG gets the same term the same time that it asks
    /// for the same `reason`, so that two DAGs that do the same have the same terms.
    pub(crate) fn choice(&mut self, width: u32, reason: impl Hash) -> Term<'t> {
        let kind = FixedState::default().hash_one((width, reason));
        let count = self.choice_counts.entry(kind).or_default();
        *count += 1;
        let next = self.choices.len() as u32;
        self.terms.make(Op::Choice(*self.choices.entry((kind, *count)).or_insert(next)), width, &[])
    }

    /// What a register holds after so many calls. `fit` builds what is asserted of it into a lane.
    pub(crate) fn register(
        &mut self,
        name: &str,
        calls: u32,
        ty: ValueType,
        fit: impl Fn(Term<'t>) -> Term<'t>,
    ) -> Option<Lanes<'t>> {
        let (shape, name) = (self.shape(ty)?, Rc::<str>::from(name));
        if let Some(&position) = self.register_positions.get(&(name.clone(), calls)) {
            let known = &self.registers[position].lanes;
            return shape.recast(known, Endian::Little);
        }
        let is_it = |input: &&Input| {
            input.calls == calls && matches!(&input.place, Place::Register(own) if **own == *name)
        };
        let lanes: Lanes<'t> = match self.given.iter().rfind(is_it) {
            Some(given) if !given.fits(shape) => {
                let count = if shape.lanes == 1 {
                    "a number".into()
                } else {
                    format!("{} lanes", shape.lanes)
                };
                self.misfits.push(format!(
                    "{} is read as {count} of {} bits, which its value does not fit",
                    given.name(),
                    shape.width
                ));
                return None;
            }
            Some(given) => given
                .numbers
                .iter()
                .enumerate()
                .map(|(lane, number)| {
                    let bits = self.terms.constant(number.resize(shape.width, Sign::Signed));
                    Lane { bits, poison: self.terms.bit(given.poison_lanes.contains(&lane)) }
                })
                .collect(),
            None => {
                let input = |lane| {
                    let register = Function::Register {
                        name: name.clone(),
                        calls,
                        lane,
                        format: Format::of(ty),
                    };
                    let bits = Lane::from(fit(self.apply(register, shape.width, &[])));
                    match self.has_poison_inputs {
                        true => bits.poison_if(self.apply(
                            Function::Poison { name: name.clone(), lane },
                            1,
                            &[],
                        )),
                        false => bits,
                    }
                };
                (0..shape.lanes).map(input).collect()
            }
        };
        self.register_positions.insert((name.clone(), calls), self.registers.len());
        self.registers.push(ReadRegister { name, calls, lanes: lanes.clone() });
        Some(lanes)
    }
}
