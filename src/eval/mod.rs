//! What a DAG computes.
//!
//! `lower` gives each node to its meaning, which builds bit-vector terms. Those are then run, for
//! values and for samples, or handed to `prove`. Each folder uses only those before it: `term`, `prove`,
//! `inputs`, `block`, `meaning` for the generic opcodes, `targets`, and `compare`.

mod block;
mod checked;
pub(crate) mod compare;
mod datum;
mod evaluation;
mod fold;
mod inputs;
mod known_bits;
mod lower;
mod meaning;
mod operation;
mod prove;
mod rule_proof;
mod target;
mod targets;
mod term;
mod values;

pub use compare::{Comparison, Harm, Mismatch, Obstacle, Verdict};
pub use datum::Datum;
pub use evaluation::Evaluation;
pub use known_bits::KnownBits;
pub use operation::Operation;
pub use rule_proof::{Coverage, ProofReport};
pub use target::SettingError;

#[cfg(feature = "logs")]
pub(crate) use {
    block::{Block, Lane, Lanes, Options, Shape},
    datum::Cell,
    inputs::{Choices, Hints, Sample},
    lower::{Lowering, Request},
    target::Consulted,
    term::Sign,
    values::{Values, Whole},
};
pub(crate) use {target::Machine, term::Terms};

use std::fmt;
use std::sync::Arc;

use crate::dag::Dag;
use crate::ir::Endian;

/// Knows what DAGs compute: to [see their values](Self::evaluate), to [compare](Self::compare) two, to
/// check a log, or to [fold](Self::fold) constants.
///
/// A block's inputs are its incoming registers, the first contents of memory, and the addresses of its
/// objects. Its outputs are the registers that it sets, the last contents of memory, its effects in their
/// order, the successor that it takes, and its root if that is a value. An opcode without a meaning gives
/// "unknown", as does a type of over 65,536 bits or 2,048 lanes.
///
/// ```
/// use selection_dag::{Dag, Evaluator};
///
/// let dag: Dag = "t1: i8,ch = CopyFromReg t0, Register:i8 %0
///                 t2: i8 = rotl t1, Constant:i8<4>
///                 t3: i16 = any_extend t2".parse()?;
/// let evaluation = Evaluator::new().set("%0=0x2a")?.evaluate(&dag);
/// assert_eq!(evaluation.value(dag.root()).to_string(), "0x??a2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Evaluator<'a> {
    pub(crate) target: target::Target,
    meanings: targets::Meanings<'a>,
    pub(crate) seed: u64,
    pub(crate) given: Vec<inputs::Input>,
    input_count: Option<usize>,
    ignores_poison: bool,
    /// Whether an incoming register may be poison, as an operand of a rewrite may.
    pub(crate) has_poison_inputs: bool,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that knows of the target only what a DAG's own nodes show. What then depends on
    /// the byte order, or on whether "true" is 1 or -1, is unknown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the byte order, the booleans and the meanings of the target's own nodes from a triple, or
    /// from its architecture alone.
    ///
    /// # Errors
    /// If the architecture is not known.
    pub fn triple(self, triple: &str) -> Result<Self, SettingError> {
        Ok(Self { target: self.target.with_triple(triple)?, ..self })
    }

    /// Sets the byte order.
    pub fn endian(mut self, endian: Endian) -> Self {
        self.target.endian = Some(endian);
        self
    }

    /// Takes from `dag` what its own nodes show of the target, for other DAGs that have none.
    pub fn target_of(self, dag: &Dag) -> Self {
        Self { target: self.target.learn_from(dag), ..self }
    }

    /// Takes the function's attributes, as a log's `Attributes:` line has them: `no-nans-fp-math` and its
    /// kin, and `vscale_range(1,4)`.
    pub fn attributes(self, attributes: &str) -> Self {
        Self { target: self.target.with_attributes(attributes), ..self }
    }

    /// Sets the seed that inputs are drawn from. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Gives an input its value, in place of one that is drawn.
    ///
    /// | Text | Sets |
    /// |---|---|
    /// | `%0=0x2a`, `$rdi=-1` | a register; a float is its bits |
    /// | `%1=1,2,3,4` | a vector, lane 0 first |
    /// | `0x1000=0x34,0x12` | bytes of memory, from that address up |
    /// | `@g+4=7`, `%stack.0+0=7` | bytes of a global or a frame object |
    /// | `&@g=0x4000` | the address of one |
    /// | `%2=poison` | a register or a lane that is poison |
    /// | `$eax@1=7`, `0x1000@2=0` | what is there after the first call, or the second |
    ///
    /// # Errors
    /// If the text has none of these forms.
    pub fn set(mut self, input: &str) -> Result<Self, SettingError> {
        self.given.push(input.parse()?);
        Ok(self)
    }

    /// Sets on how many inputs two DAGs are compared where there is no proof. By default small ones get
    /// more than large ones.
    pub fn inputs(self, count: usize) -> Self {
        Self { input_count: Some(count), ..self }
    }

    /// Whether it is a difference if the new DAG is poison, or has undefined behaviour, where the old one
    /// has neither. By default it is.
    pub fn poison(self, reports_poison: bool) -> Self {
        Self { ignores_poison: !reports_poison, ..self }
    }

    /// Adds the meanings of a `.meanings` file, which has one `PATTERN = TEMPLATE` a line. They win over
    /// the built-in ones, and over those that were added before.
    ///
    /// ```
    /// use selection_dag::{Dag, Evaluator};
    ///
    /// let evaluator = Evaluator::new().meanings("(MyISD::MADD $a, $b, $c) = (add (mul $a, $b), $c)")?;
    /// let dag: Dag = "t1: i8 = MyISD::MADD Constant:i8<6>, Constant:i8<7>, Constant:i8<1>".parse()?;
    /// assert_eq!(evaluator.evaluate(&dag).value(dag.root()).to_u128(), Some(43));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The first bad line, with its number and the cause.
    pub fn meanings(mut self, text: &str) -> Result<Self, SettingError> {
        self.meanings.add(text)?;
        Ok(self)
    }

    /// Gives your own opcodes a meaning, those of a [mirrored](Dag::mirror) graph too.
    ///
    /// `meaning` is asked about each node whose opcode is not generic. It returns the first result, or
    /// `None` if it does not know. It is asked once for all inputs, so only a constant operand has bits
    /// that it can read.
    ///
    /// ```
    /// use selection_dag::{Dag, Evaluator, Opcode};
    ///
    /// let evaluator = Evaluator::new().meaning(|operation| match operation.node().name() {
    ///     "MyISD::MADD" => {
    ///         let product = operation.apply(Opcode::MUL, &[operation.operand(0)?, operation.operand(1)?])?;
    ///         operation.apply(Opcode::ADD, &[&product, operation.operand(2)?])
    ///     }
    ///     _ => None,
    /// });
    /// let dag: Dag = "t1: i8 = MyISD::MADD Constant:i8<6>, Constant:i8<7>, Constant:i8<1>".parse()?;
    /// assert_eq!(evaluator.evaluate(&dag).value(dag.root()).to_u128(), Some(43));
    /// # Ok::<(), selection_dag::Diagnostic>(())
    /// ```
    pub fn meaning(
        mut self,
        meaning: impl Fn(&mut Operation<'_>) -> Option<Datum> + Send + Sync + 'a,
    ) -> Self {
        self.meanings.hook = Some(Arc::new(meaning));
        self
    }

    /// `block` has the DAGs of the block, the one that was first built first.
    pub(crate) fn lowering<'t>(
        &'t self,
        terms: &'t Terms,
        machine: Machine,
        block: &'t [&'t Dag],
    ) -> lower::Lowering<'t> {
        let mut context = block::Context::new(terms, machine, &self.given);
        context.has_poison_inputs = self.has_poison_inputs && !self.ignores_poison;
        lower::Lowering::new(context, Box::new(|site| self.meanings.dispatch(site)), block)
    }
}

impl fmt::Debug for Evaluator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("seed", &self.seed).finish_non_exhaustive()
    }
}
