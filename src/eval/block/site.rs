//! One operation as its meaning sees it: a node, or a part of a template.

use std::hash::Hash;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::{Block, Context, Lane, Lanes, Past, Precedents, Shape, Surroundings};
use crate::dag::Node;
use crate::eval::term::{Sign, Term, Terms};
use crate::ir::{CondCode, Endian, Flags, Opcode, Payload, Register, ValueType};

/// The name of the opaque function for a value that has a meaning, which the text does not settle.
pub(crate) const DOUBT: &str = "doubt";

/// A result, as its users get it.
#[derive(Clone)]
pub(crate) struct Operand<'t> {
    pub(crate) ty: ValueType,
    /// The node and the number of its result. A part of a template has none.
    pub(crate) source: Option<(Node<'t>, u32)>,
    pub(crate) content: Content<'t>,
}

#[derive(Clone)]
pub(crate) enum Content<'t> {
    /// A value. Glue can carry one too: a flag, or what was copied to a register.
    Lanes(Rc<[Lane<'t>]>),
    /// A chain, or glue that carries nothing.
    Order,
    /// The glue of a node that leaves its results in registers.
    Returned(Returned<'t>),
    Condition(CondCode),
    Type(ValueType),
    /// A leaf that only names something, such as a block or a register.
    Name,
    /// A value whose type has no lanes here. The term only tells it from others.
    Unsized(Term<'t>),
}

#[derive(Clone)]
pub(crate) enum Returned<'t> {
    /// The parts of a library call's result that no copy has taken yet.
    Value(Lane<'t>, ValueType),
    /// It tells the node from those that may leave something else.
    Unknown(Term<'t>),
}

impl<'t> Operand<'t> {
    pub(crate) fn new(ty: ValueType, lanes: &[Lane<'t>]) -> Self {
        Self { ty, source: None, content: Content::Lanes(lanes.into()) }
    }

    /// Integers that are as wide as the lanes.
    pub(crate) fn of_lanes(lanes: &[Lane<'t>]) -> Option<Self> {
        let element = ValueType::int(lanes.first()?.width());
        Some(Self::new(
            if lanes.len() == 1 { element } else { element.vector(lanes.len() as u32) },
            lanes,
        ))
    }

    pub(crate) fn condition(code: CondCode) -> Self {
        Self { ty: ValueType::CHAIN, source: None, content: Content::Condition(code) }
    }

    pub(crate) fn node(&self) -> Option<Node<'t>> {
        self.source.map(|(node, _)| node)
    }

    pub(crate) fn lanes(&self) -> Option<&[Lane<'t>]> {
        let Content::Lanes(lanes) = &self.content else { return None };
        Some(lanes)
    }

    pub(crate) fn register(&self) -> Option<&'t Register> {
        let Payload::Register(register) = self.node()?.payload()? else { return None };
        Some(register)
    }
}

/// Finds the meaning of an operation by its name, and gives its first result.
pub(crate) type Dispatch<'d> = dyn for<'s, 't> Fn(&mut Site<'s, 't>) -> Option<Lanes<'t>> + 'd;

/// Each method gives `None` where the operation is not what its meaning expects, which then has none.
pub(crate) struct Site<'s, 't> {
    pub(crate) context: &'s mut Context<'t>,
    pub(crate) block: &'s mut Block<'t>,
    pub(crate) surroundings: &'s Surroundings<'t>,
    pub(crate) precedents: &'s Precedents<'t>,
    pub(crate) dispatch: &'s Dispatch<'s>,
    /// What has happened before the node, and then with it.
    pub(crate) past: &'s mut Past,
    /// The node that is being lowered.
    pub(crate) node: Node<'t>,
    /// Whether a root comes after it by chains alone. A library call that only computes a value, and the
    /// copies and stores that serve it, are no effect of the block.
    pub(crate) is_effect: bool,
    /// Through how many meanings it was reached. At 0, the operation is the node itself.
    pub(crate) depth: u32,
    pub(crate) name: &'s str,
    pub(crate) flags: Flags,
    /// The types of its results, without chains.
    pub(crate) types: &'s [ValueType],
    /// Without chains, and without glue that carries nothing.
    pub(crate) operands: &'s [Operand<'t>],
    /// Its results after the first.
    pub(crate) further: SmallVec<[Lanes<'t>; 1]>,
    /// What its glue carries, if that is not one of those.
    pub(crate) returned: Option<Returned<'t>>,
}

impl<'s, 't> Site<'s, 't> {
    pub(crate) fn terms(&self) -> &'t Terms {
        self.context.terms
    }

    pub(crate) fn lanes(&self, position: usize) -> Option<&'s [Lane<'t>]> {
        self.operands.get(position)?.lanes()
    }

    pub(crate) fn scalar(&self, position: usize) -> Option<Lane<'t>> {
        let &[lane] = self.lanes(position)? else { return None };
        Some(lane)
    }

    /// An operand that is a constant, without a sign.
    pub(crate) fn number(&self, position: usize) -> Option<u32> {
        self.scalar(position)?.bits.value()?.clamped().try_into().ok()
    }

    pub(crate) fn condition(&self, position: usize) -> Option<CondCode> {
        let Content::Condition(code) = self.operands.get(position)?.content else { return None };
        Some(code)
    }

    /// The width of the elements of the type that an operand names.
    pub(crate) fn named_width(&self, position: usize) -> Option<u32> {
        let Content::Type(ty) = self.operands.get(position)?.content else { return None };
        Some(Shape::of(ty.element(), 1)?.width)
    }

    pub(crate) fn operand_type(&self, position: usize) -> Option<ValueType> {
        Some(self.operands.get(position)?.ty)
    }

    /// The type of the first result.
    pub(crate) fn ty(&self) -> Option<ValueType> {
        self.types.first().copied()
    }

    pub(crate) fn shape(&mut self) -> Option<Shape> {
        self.context.shape(self.ty()?)
    }

    /// Whether the operation has a flag that makes some results poison.
    pub(crate) fn promises(&self, flag: Flags) -> bool {
        self.flags.contains(flag) && !self.block.options.ignores_flags
    }

    /// One result for each lane of the operands at `positions`, of which a scalar serves every lane.
    pub(crate) fn zip<const N: usize>(
        &mut self,
        positions: [usize; N],
        mut each: impl FnMut(&mut Self, [Lane<'t>; N]) -> Option<Lane<'t>>,
    ) -> Option<Lanes<'t>> {
        let operands = positions.map(|position| self.lanes(position).unwrap_or_default());
        let count = operands.iter().map(|lanes| lanes.len()).max().filter(|count| *count > 0)?;
        if operands.iter().any(|lanes| lanes.len() != count && lanes.len() != 1) {
            return None;
        }
        (0..count)
            .map(|number| each(self, operands.map(|lanes| lanes[number % lanes.len()])))
            .collect()
    }

    /// As [`zip`](Self::zip), for a result that is poison wherever an operand is.
    pub(crate) fn map<const N: usize, R: Into<Lane<'t>>>(
        &mut self,
        positions: [usize; N],
        mut each: impl FnMut(&mut Self, [Term<'t>; N]) -> Option<R>,
    ) -> Option<Lanes<'t>> {
        self.zip(positions, |site, lanes| {
            let result = each(site, lanes.map(|lane| lane.bits))?.into();
            Some(lanes.iter().fold(result, |result, lane| result.poison_if(lane.poison)))
        })
    }

    /// Whether the operands at `positions` have one width.
    pub(crate) fn are_alike(&self, positions: &[usize]) -> bool {
        let width = |position: &usize| Some(self.lanes(*position)?.first()?.width());
        positions
            .iter()
            .all(|position| width(position).is_some() && width(position) == width(&positions[0]))
    }

    /// Gives the operation's next result after the first.
    pub(crate) fn also(&mut self, result: impl Into<Lanes<'t>>) {
        self.further.push(result.into());
    }

    /// Gives all of the operation's results, and returns the first.
    pub(crate) fn give(&mut self, results: impl IntoIterator<Item = Lanes<'t>>) -> Lanes<'t> {
        let mut results = results.into_iter();
        let first = results.next().unwrap_or_default();
        self.further = results.collect();
        first
    }

    /// What an operation without a value gives.
    pub(crate) fn done(&self) -> Option<Lanes<'t>> {
        Some(Lanes::new())
    }

    /// Bits that the operation leaves undefined. `reason` is what another DAG's would share with them.
    pub(crate) fn undefined(&mut self, width: u32, reason: impl Hash) -> Term<'t> {
        self.context.choice(width, reason)
    }

    /// A lane that is undefined as a whole.
    pub(crate) fn undefined_lane(&mut self, width: u32) -> Lane<'t> {
        self.undefined(width, self.node.label()).into()
    }

    /// Truncates, or extends with undefined bits.
    pub(crate) fn any_resize(&mut self, lane: Lane<'t>, width: u32) -> Lane<'t> {
        match width.saturating_sub(lane.width()) {
            0 => lane.resize(width, Sign::Unsigned),
            more => lane.with(lane.bits.below(self.undefined(more, lane.bits))),
        }
    }

    /// The lane's bits, or any where it is poison.
    pub(crate) fn frozen(&mut self, lane: Lane<'t>) -> Term<'t> {
        match lane.poison.is_never_set() {
            true => lane.bits,
            false => {
                lane.bits
                    ^ lane.poison.repeat(lane.width())
                        & self.undefined(lane.width(), ("freeze", lane.bits))
            }
        }
    }

    /// As [`frozen`](Self::frozen), and all uses see one choice of the undefined bits.
    pub(crate) fn freeze(&mut self, lane: Lane<'t>) -> Lane<'t> {
        let bits = self.frozen(lane);
        if bits.has_choice() {
            self.block.frozen.push(bits);
        }
        bits.into()
    }

    /// Says when the node has undefined behaviour.
    pub(crate) fn trap_if(&mut self, condition: Term<'t>) {
        if !condition.is_never_set() {
            self.block.traps.push((self.node, condition));
        }
    }

    /// A value that LLVM may replace by another, with no bound that the text shows.
    pub(crate) fn doubted(&mut self, lanes: Lanes<'t>) -> Lanes<'t> {
        if !self.block.options.has_doubts {
            return lanes;
        }
        let unknown = |lane: Lane<'t>| {
            lane.with(self.context.opaque(self.node, DOUBT, lane.width(), &[lane.bits]))
        };
        lanes.into_iter().map(unknown).collect()
    }

    /// Widens one-bit lanes to the target's booleans of type `ty`.
    pub(crate) fn booleans(&mut self, bits: &[Lane<'t>], ty: ValueType) -> Option<Lanes<'t>> {
        let (width, sign) = (Shape::of(ty.element(), 1)?.width, self.context.booleans(ty));
        Some(bits.iter().map(|bit| bit.resize(width, sign)).collect())
    }

    /// The bit that each lane of a boolean operand stands for. Any value but the target's two is poison.
    pub(crate) fn truths(&mut self, position: usize) -> Option<Lanes<'t>> {
        let is_bit = self.lanes(position)?.first()?.width() == 1;
        let sign = if is_bit {
            Sign::Unsigned
        } else {
            self.context.booleans(self.operand_type(position)?)
        };
        self.map([position], |_, [boolean]| {
            Some(
                Lane::from(boolean.bit(0))
                    .poison_if(!boolean.bit(0).resize(boolean.width(), sign).equals(boolean)),
            )
        })
    }

    /// An operand as a register of type `ty` holds it: its low bits, with lane 0 lowest. A constant is
    /// extended with its sign, and fills each lane of a vector.
    pub(crate) fn view(&mut self, operand: &Operand<'t>, ty: ValueType) -> Option<Lanes<'t>> {
        let shape = self.context.shape(ty)?;
        let is_immediate = operand.node().is_some_and(|node| {
            matches!(node.opcode(), Opcode::CONSTANT | Opcode::TARGET_CONSTANT)
        });
        match operand.lanes()? {
            [constant] if is_immediate => {
                Some(smallvec![constant.resize(shape.width, Sign::Signed); shape.lanes])
            }
            lanes => shape.recast(lanes, Endian::Little),
        }
    }

    /// The same operation, for a while and without its results so far.
    pub(crate) fn reborrow(&mut self) -> Site<'_, 't> {
        Site {
            context: self.context,
            block: self.block,
            past: self.past,
            further: SmallVec::new(),
            returned: None,
            ..*self
        }
    }

    /// The results of another operation, as a part of this one.
    pub(crate) fn apply(
        &mut self,
        name: &str,
        flags: Flags,
        types: &[ValueType],
        operands: &[Operand<'t>],
    ) -> Option<SmallVec<[Lanes<'t>; 2]>> {
        /// Meanings that use each other go a few levels deep, unless they go round.
        const MOST_DEPTH: u32 = 16;
        if self.depth == MOST_DEPTH {
            return None;
        }
        let mut inner =
            Site { depth: self.depth + 1, name, flags, types, operands, ..self.reborrow() };
        let first = (inner.dispatch)(&mut inner)?;
        let Site { further, returned, .. } = inner;
        self.returned = returned.or(self.returned.take());
        Some([first].into_iter().chain(further).collect())
    }

    /// Takes the operation for another, with the same types.
    pub(crate) fn act_as(&mut self, name: &str, operands: &[Operand<'t>]) -> Option<Lanes<'t>> {
        let mut results = self.apply(name, self.flags, self.types, operands)?.into_iter();
        let first = results.next();
        self.further.extend(results);
        first
    }
}
