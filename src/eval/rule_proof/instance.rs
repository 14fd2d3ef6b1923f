//! Building small DAGs that a pattern matches.
//!
//! What the pattern leaves open is a series of choices: types, condition codes, flags and kinds of
//! access. One such series is a [`Shape`], and an instance is a shape with a number for each constant.
//! Types are chosen freely, and the verifier then says which shapes there are.

use crate::dag::{Dag, NodeId, NodeSpec, Value};
use crate::eval::checked::set_outputs;
use crate::eval::inputs::Random;
use crate::ir::{
    CondCode, Extension, Flags, MemOperand, Opcode as O, Payload, Register, ValueType,
};
use crate::rules::pattern::{Pattern, Tree};
use crate::rules::template::{further_types, is_instruction};
use crate::verify::{Slot, signature};

/// The last is for truth values only.
const TYPES: [ValueType; 5] =
    [ValueType::I8, ValueType::I16, ValueType::I32, ValueType::I64, ValueType::I1];
const WIDTHS: &[ValueType] = TYPES.split_at(4).0;
/// What a rule for any node is tried on.
const ANY_OPCODE: [O; 9] = [O::ADD, O::SUB, O::MUL, O::AND, O::OR, O::XOR, O::SHL, O::SRL, O::SRA];
/// A pattern with two comparisons has about this many shapes. Of one with more, so many are drawn.
const MOST_SHAPES: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Shape {
    /// Each choice, with the number of options that it had.
    choices: Vec<[usize; 2]>,
    /// Whether a variable can be a constant too.
    has_constant_variables: bool,
    pub(super) holes: Vec<Hole>,
    /// Whether a node has flags that the pattern does not ask for, or is volatile.
    pub(super) has_flags: bool,
    /// The size of the first value that is no truth value, by which the report names the shape.
    pub(super) bits: Option<u64>,
}

/// A constant whose value the pattern leaves open.
#[derive(Clone, Copy)]
pub(super) struct Hole {
    pub(super) bits: u32,
    pub(super) is_amount: bool,
}

impl Shape {
    /// The shapes of a pattern, and whether those are all.
    pub(super) fn all(
        pattern: &Pattern,
        has_constant_variables: bool,
        random: &mut Random,
    ) -> (Vec<Self>, bool) {
        let try_shape = |choices, random: Option<&mut Random>, shapes: &mut Vec<Self>| {
            let mut builder = Builder::new(pattern, choices, has_constant_variables, &[]);
            builder.random = random;
            if builder.root().is_some() && builder.dag.verify().is_ok() {
                shapes.push(builder.shape.clone());
            }
            builder.shape.choices
        };
        let (mut shapes, mut choices) = (Vec::new(), Vec::new());
        for _ in 0..MOST_SHAPES {
            // The last choice that has a further option takes it, and those after it start again.
            choices = try_shape(choices, None, &mut shapes);
            let Some(last) = choices.iter().rposition(|[taken, options]| taken + 1 < *options)
            else {
                return (shapes, true);
            };
            choices.truncate(last + 1);
            choices[last][0] += 1;
        }
        shapes.clear();
        (0..MOST_SHAPES).for_each(|_| drop(try_shape(Vec::new(), Some(random), &mut shapes)));
        (shapes, false)
    }

    /// The DAG that has `constants` in its holes, and the node that the pattern is for.
    pub(super) fn instance(&self, pattern: &Pattern, constants: &[i128]) -> Option<(Dag, NodeId)> {
        let mut builder =
            Builder::new(pattern, self.choices.clone(), self.has_constant_variables, constants);
        builder.root().map(|root| (builder.dag, root))
    }
}

struct Builder<'a> {
    pattern: &'a Pattern,
    constants: &'a [i128],
    /// What makes the choices that the shape does not have yet. Without it, they take the first option.
    random: Option<&'a mut Random>,
    shape: Shape,
    choices_made: usize,
    dag: Dag,
    variables: Vec<Option<Value>>,
    input_count: u32,
}

impl<'a> Builder<'a> {
    fn new(
        pattern: &'a Pattern,
        choices: Vec<[usize; 2]>,
        has_constant_variables: bool,
        constants: &'a [i128],
    ) -> Self {
        let shape = Shape { choices, has_constant_variables, ..Shape::default() };
        let (dag, variables) = (Dag::new(), vec![None; pattern.names.len()]);
        Self {
            pattern,
            constants,
            random: None,
            shape,
            choices_made: 0,
            dag,
            variables,
            input_count: 0,
        }
    }

    fn choose<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        if self.choices_made == self.shape.choices.len() {
            let taken =
                self.random.as_mut().map_or(0, |random| random.below(options.len().max(1) as u32));
            self.shape.choices.push([taken as usize, options.len()]);
        }
        self.choices_made += 1;
        options.get(self.shape.choices[self.choices_made - 1][0]).copied()
    }

    fn root(&mut self) -> Option<NodeId> {
        let tree = &self.pattern.root;
        let is_truth =
            |part: &Tree| part.opcode.as_deref() == Some("setcc") || part.result == Some(1);
        let types = if tree.parts().any(is_truth) { &TYPES } else { WIDTHS };
        let root = self.value(tree, types, None)?;
        let results = (0..).zip(self.dag.at(root).types().to_vec());
        let results = results.filter(|(number, ty)| {
            *ty != ValueType::GLUE && tree.result.is_none_or(|only| only == *number)
        });
        let outputs = results.map(|(number, ty)| match (ty, root.node().value(number)) {
            (ValueType::CHAIN, chain) => self.effect("Later::effect", ty, chain),
            (_, value) => value,
        });
        let outputs: Vec<Value> = outputs.collect();
        set_outputs(&mut self.dag, &outputs);
        Some(root.node())
    }

    /// A node without a meaning stands for whatever comes before or after on a chain.
    fn effect(&mut self, name: &str, ty: ValueType, chain: Value) -> Value {
        let opcode = self.dag.target_opcode(name);
        self.dag.node(opcode, ty, [chain])
    }

    /// `types` are those that its place allows. `user` is the opcode that it is an operand of, and its position.
    fn value(
        &mut self,
        tree: &Tree,
        types: &[ValueType],
        user: Option<(O, usize)>,
    ) -> Option<Value> {
        if let Some(earlier) = tree.variables.iter().find_map(|variable| self.variables[*variable])
        {
            return Some(earlier);
        }
        let opcode = match tree.opcode.as_deref() {
            Some(name) => Some(self.dag.opcode_named(name, is_instruction(name))),
            None if tree.constant.is_some() => Some(O::CONSTANT),
            None if tree.names_node() || user.is_none() => self.choose(&ANY_OPCODE),
            None => None,
        };
        let ty = match (tree.types.first(), opcode) {
            (Some(name), _) => name.parse().ok()?,
            (
                _,
                Some(
                    O::STORE
                    | O::TOKEN_FACTOR
                    | O::COPY_TO_REG
                    | O::BR
                    | O::BRCOND
                    | O::BR_CC
                    | O::BRIND,
                ),
            ) => ValueType::CHAIN,
            _ => self.choose(types)?,
        };
        if opcode != Some(O::SETCC) {
            self.shape.bits = self.shape.bits.or(ty.bits().filter(|bits| *bits > 1));
        }
        let value = match (user, opcode) {
            (Some((O::SETCC, 2) | (O::SELECT_CC, 4) | (O::BR_CC, 1)), _) => self.condition(tree)?,
            (Some((O::SIGN_EXTEND_INREG | O::ASSERT_SEXT | O::ASSERT_ZEXT, 1)), _) => {
                self.dag.type_operand(ty)
            }
            (Some((O::BR, 1) | (O::BRCOND, 2) | (O::BR_CC, 4)), _) => self.dag.block(1, "taken"),
            (Some((O::LOAD, 2) | (O::STORE, 3)), None) => self.dag.undef(ty),
            (_, None)
                if ty.is_int()
                    && self.shape.has_constant_variables
                    && self.choose(&[false, true])? =>
            {
                self.constant(O::CONSTANT, tree, ty, user)?
            }
            (_, None) => self.input(ty),
            (_, Some(own @ (O::CONSTANT | O::TARGET_CONSTANT))) => {
                self.constant(own, tree, ty, user)?
            }
            (_, Some(O::CONSTANT_FP)) => {
                let corner =
                    self.choose(&[0.0, -0.0, 1.0, -1.0, 2.0, 3.0, f64::INFINITY, f64::NAN])?;
                self.dag.float(corner, ty)
            }
            (_, Some(O::FRAME_INDEX)) => self.dag.frame_index(0, ty),
            (_, Some(O::GLOBAL_ADDRESS)) => self.dag.global_address("ptr @global", ty),
            (_, Some(opcode)) => self.node(opcode, tree, ty)?,
        };
        tree.variables.iter().for_each(|variable| self.variables[*variable] = Some(value));
        Some(value)
    }

    fn input(&mut self, ty: ValueType) -> Value {
        let (number, entry) = (self.input_count, self.dag.entry());
        self.input_count += 1;
        match ty {
            ValueType::CHAIN | ValueType::GLUE => {
                self.effect(&format!("Earlier::effect{number}"), ty, entry)
            }
            _ => self.dag.copy_from_reg(entry, Register::virt(number), ty),
        }
    }

    fn constant(
        &mut self,
        opcode: O,
        tree: &Tree,
        ty: ValueType,
        user: Option<(O, usize)>,
    ) -> Option<Value> {
        let bits = u32::try_from(ty.bits()?).ok().filter(|_| ty.is_int())?;
        let number = tree.constant.unwrap_or_else(|| {
            let is_amount = matches!(
                user,
                Some((O::SHL | O::SRL | O::SRA | O::ROTL | O::ROTR, 1) | (O::FSHL | O::FSHR, 2))
            );
            self.shape.holes.push(Hole { bits, is_amount });
            self.constants.get(self.shape.holes.len() - 1).copied().unwrap_or(0)
        });
        Some(self.dag.leaf(opcode, ty, Payload::Int(number.into())))
    }

    fn condition(&mut self, tree: &Tree) -> Option<Value> {
        use CondCode::{Eq, Ge, Gt, Le, Lt, Ne, Uge, Ugt, Ule, Ult};
        let mut types = self.pattern.root.parts().flat_map(|part| &part.types);
        let has_floats =
            types.any(|name| name.parse().is_ok_and(|ty: ValueType| ty.element().is_float()));
        let code = match tree.opcode.as_deref() {
            Some(name) => CondCode::from_name(name)?,
            None if has_floats => self.choose(&CondCode::BY_BITS)?,
            None => self.choose(&[Eq, Ne, Gt, Ge, Lt, Le, Ugt, Uge, Ult, Ule])?,
        };
        Some(self.dag.cond_code(code))
    }

    /// `ty` is the type of the result that `tree` names.
    fn node(&mut self, opcode: O, tree: &Tree, ty: ValueType) -> Option<Value> {
        let first =
            if tree.result.is_some_and(|result| result > 0) { self.choose(WIDTHS)? } else { ty };
        let (slots, open) = (signature(opcode).unwrap_or_default(), Tree::default());
        let trees = tree.operands.as_deref().or(signature(opcode).map(|_| &[][..]))?;
        let count = trees.len().max(slots.iter().filter(|slot| **slot != Slot::Optional).count());
        let mut operands: Vec<Value> = Vec::new();
        for position in 0..count {
            let before = operands.last().and_then(|before| self.dag.type_of(*before));
            let part = trees.get(position).unwrap_or(&open);
            let types: &[ValueType] = match (opcode, position, slots.get(position)) {
                (.., Some(Slot::Chain)) => &[ValueType::CHAIN],
                (.., Some(Slot::Optional)) => &[ValueType::GLUE],
                (.., Some(Slot::Pair)) | (O::LOAD, 2, _) | (O::STORE, 3, _) => &[before?],
                (O::LOAD, 1, _) | (O::STORE, 2, _) => &[ValueType::I32, ValueType::I64],
                (O::SELECT, 0, _) | (O::BRCOND, 1, _) | (O::UADDO_CARRY | O::USUBO_CARRY, 2, _) => {
                    &[ValueType::I1]
                }
                (O::EXTRACT_ELEMENT, 0, _) => {
                    &[ValueType::int(2 * u32::try_from(first.bits()?).ok()?)]
                }
                (
                    O::ZERO_EXTEND
                    | O::SIGN_EXTEND
                    | O::ANY_EXTEND
                    | O::SIGN_EXTEND_INREG
                    | O::ASSERT_SEXT
                    | O::ASSERT_ZEXT,
                    _,
                    Some(Slot::Value | Slot::Other),
                ) => &TYPES,
                (
                    O::SETCC
                    | O::SELECT_CC
                    | O::BR_CC
                    | O::TRUNCATE
                    | O::BUILD_PAIR
                    | O::STORE
                    | O::BITCAST
                    | O::SINT_TO_FP
                    | O::UINT_TO_FP,
                    _,
                    Some(Slot::Value),
                ) => WIDTHS,
                _ => &[first],
            };
            operands.push(self.value(part, types, Some((opcode, position)))?);
        }
        let second = if tree.result == Some(1) { &[first, ty][..] } else { &[] };
        let mut types = [vec![first], further_types(Some(opcode), Some(first), second)].concat();
        let has_chain =
            operands.first().and_then(|chain| self.dag.type_of(*chain)) == Some(ValueType::CHAIN);
        if has_chain && !types.contains(&ValueType::CHAIN) {
            types.push(ValueType::CHAIN);
        }
        let access = match opcode {
            O::LOAD => Some(self.access(opcode, first)?),
            O::STORE => Some(self.access(opcode, self.dag.type_of(operands[1])?)?),
            _ => None,
        };
        let mut flags = tree.flags;
        for flag in flags_of(opcode, first).iter().filter(|flag| !tree.flags.contains(**flag)) {
            flags |= self.choose(&[Flags::NONE, *flag])?;
        }
        self.shape.has_flags |= flags != tree.flags;
        let node = self
            .dag
            .add(NodeSpec::new(opcode, &types, &operands).with_flags(flags).with_memory(access));
        tree.result
            .is_none_or(|result| (result as usize) < types.len())
            .then(|| node.value(tree.result.unwrap_or(0)))
    }

    /// A load or a store of a value of type `ty`.
    fn access(&mut self, opcode: O, ty: ValueType) -> Option<MemOperand> {
        let narrower =
            WIDTHS.iter().copied().filter(|narrow| ty.is_int() && narrow.bits() < ty.bits());
        let stored = self.choose(&[ty].into_iter().chain(narrower).collect::<Vec<_>>())?;
        let access = match (opcode, stored == ty) {
            (O::LOAD, true) => MemOperand::load(ty),
            (O::LOAD, false) => MemOperand::load(stored).with_extension(self.choose(&[
                Extension::Zero,
                Extension::Sign,
                Extension::Any,
            ])?),
            (_, true) => MemOperand::store(ty),
            (_, false) => MemOperand::store(stored).truncating(),
        };
        let is_volatile = self.choose(&[false, true])?;
        self.shape.has_flags |= is_volatile;
        Some(if is_volatile { access.volatile() } else { access })
    }
}

/// The flags that change what a node of type `ty` means.
fn flags_of(opcode: O, ty: ValueType) -> &'static [Flags] {
    match opcode {
        O::ADD | O::SUB | O::MUL | O::SHL | O::TRUNCATE => &[Flags::NUW, Flags::NSW],
        O::SRL | O::SRA | O::UDIV | O::SDIV => &[Flags::EXACT],
        O::OR => &[Flags::DISJOINT],
        O::ZERO_EXTEND | O::UINT_TO_FP => &[Flags::NNEG],
        O::SETCC => &[Flags::SAMESIGN],
        O::LOAD | O::UNDEF => &[],
        _ if ty.element().is_float() => &[Flags::NNAN, Flags::NINF, Flags::NSZ],
        _ => &[],
    }
}
