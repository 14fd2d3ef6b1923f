//! One node as a meaning that is written in Rust sees it.

use std::fmt;

use super::block::{Lanes, Operand, Site};
use super::datum::Datum;
use crate::dag::Node;
use crate::ir::{Flags, Opcode, Register, ValueType};

pub(crate) type Hook<'a> = dyn Fn(&mut Operation<'_>) -> Option<Datum> + Send + Sync + 'a;

/// A node that is being evaluated, for the [meaning](crate::Evaluator::meaning) of your own opcodes.
///
/// Each method gives `None` where a value is unknown, which a meaning passes on with `?`.
pub struct Operation<'a> {
    node: Node<'a>,
    operands: &'a [Datum],
    /// It hides the lifetimes of the [`Site`].
    site: &'a mut dyn FnMut(Request<'_>) -> Option<Datum>,
}

enum Request<'a> {
    Apply(Opcode, &'a [&'a Datum]),
    Input(&'a str, u32),
    Load(&'a Datum, u32),
    Store(&'a Datum, &'a Datum),
    Also(Datum),
}

impl<'a> Operation<'a> {
    /// The node.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// The value of the operand at `position`.
    pub fn operand(&self, position: usize) -> Option<&'a Datum> {
        self.operands.get(position).filter(|datum| !datum.is_unknown())
    }

    /// What a generic integer opcode gives, lane by lane, if its result has the type of its first
    /// operand: `add`, `sra`, `udiv`, `ctpop`, `fshl` and their kin. Undefined bits and poison pass
    /// through as in a generic node.
    pub fn apply(&mut self, opcode: Opcode, operands: &[&Datum]) -> Option<Datum> {
        (self.site)(Request::Apply(opcode, operands))
    }

    /// An input of so many `bits`. It is the same wherever it is asked for under this name, which
    /// [`Evaluator::set`](crate::Evaluator::set) takes too.
    pub fn input(&mut self, name: &str, bits: u32) -> Option<Datum> {
        (self.site)(Request::Input(name, bits))
    }

    /// The integer of so many `bits` that memory holds at `address`.
    pub fn load(&mut self, address: &Datum, bits: u32) -> Option<Datum> {
        (self.site)(Request::Load(address, bits))
    }

    /// Puts a value in memory. It returns what a node without a value gives.
    pub fn store(&mut self, address: &Datum, value: &Datum) -> Option<Datum> {
        (self.site)(Request::Store(address, value))
    }

    /// Gives the node's next result after the first, chains aside.
    pub fn also(&mut self, result: Datum) {
        (self.site)(Request::Also(result));
    }
}

/// The first result that `hook` gives the node.
pub(super) fn ask<'t>(hook: &Hook<'_>, site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let (node, terms) = (site.node, site.terms());
    // The site's operands lack the chains, and each use of `undef` among them has its own bits.
    let mut own = site.operands.iter().peekable();
    let operands: Vec<Datum> = node
        .edges()
        .iter()
        .map(|edge| {
            let operand = own.next_if(|operand| {
                operand
                    .source
                    .is_none_or(|(from, result)| from.index.output(result) == edge.target())
            });
            Datum::of_terms(&operand.and_then(Operand::terms).unwrap_or_default())
        })
        .collect();
    let mut serve = |request: Request<'_>| Some(Datum::of_terms(&serve(site, request)?));
    hook(&mut Operation { node, operands: &operands, site: &mut serve })?.to_terms(terms)
}

fn serve<'t>(site: &mut Site<'_, 't>, request: Request<'_>) -> Option<Lanes<'t>> {
    let terms = site.terms();
    let scalar = |datum: &Datum| datum.to_terms(terms)?.into_inner().ok().map(|[lane]| lane);
    match request {
        Request::Apply(opcode, operands) => {
            let operands = operands
                .iter()
                .map(|datum| Operand::of_lanes(&datum.to_terms(terms)?))
                .collect::<Option<Vec<_>>>()?;
            site.apply(opcode.generic_name()?, Flags::NONE, &[operands.first()?.ty], &operands)?
                .into_iter()
                .next()
        }
        Request::Input(name, bits) => site.context.register(
            &Register::named(name).to_string(),
            0,
            ValueType::int(bits.max(1)),
            |bits| bits,
        ),
        Request::Load(address, bits) => site.load(scalar(address)?, ValueType::int(bits.max(1))),
        Request::Store(address, value) => site.store(scalar(address)?, &value.to_terms(terms)?),
        Request::Also(result) => {
            site.also(result.to_terms(terms).unwrap_or_default());
            None
        }
    }
}

impl fmt::Debug for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("node", &self.node()).finish_non_exhaustive()
    }
}
