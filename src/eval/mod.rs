//! What a DAG computes.
//!
//! A [`Program`] is a DAG laid out for running. A [`Run`] gives each of its nodes to a meaning, as an
//! [`Operation`]. The generic opcodes' meanings are in `meaning`, and those of targets in `targets`.

mod bits;
mod datum;
mod digits;
mod draw;
mod evaluation;
mod fold;
mod format;
mod inputs;
mod lane;
mod machine;
mod meaning;
mod memory;
mod operation;
mod outcome;
mod program;
mod run;
mod symbols;
mod targets;

pub use datum::Datum;
pub use evaluation::Evaluation;
pub use machine::SettingError;
pub use operation::Operation;

pub(crate) use bits::{Bits, Sign};
pub(crate) use datum::Shape;
pub(crate) use draw::{Hints, Random};
pub(crate) use inputs::{Input, Inputs, Place};
pub(crate) use lane::Lane;
pub(crate) use machine::{Consulted, Machine, Target};
pub(crate) use memory::{Address, Byte};
pub(crate) use outcome::{Access, Effect, Outcome, Successor};
pub(crate) use program::Program;
pub(crate) use run::{Doubt, Mode, Run, Undefined};

use std::fmt;
use std::sync::Arc;

use crate::combine::Endian;
use crate::dag::Dag;

pub(crate) type Meaning<'a> = dyn Fn(&mut Operation<'_>) -> Option<Datum> + Send + Sync + 'a;

/// Runs DAGs: to [see their values](Self::evaluate), to [compare](Self::compare) two, to
/// [check](Self::check) a log, or to [fold](Self::fold) constants.
///
/// A block's inputs are its incoming registers and the first contents of memory. Its outputs are the
/// registers that it sets, the last contents of memory, its calls, the successor that it takes, and its
/// root if that is a value. An opcode without a meaning gives "unknown", as does a type of over 65,536
/// bits or 2,048 lanes, or a scalable one.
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
    pub(crate) target: Target,
    pub(crate) meaning: Option<Arc<Meaning<'a>>>,
    pub(crate) seed: u64,
    pub(crate) given: Vec<Input>,
    pub(crate) input_count: Option<usize>,
    pub(crate) reports_poison: bool,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that knows of the target only what a DAG's own nodes show. What then depends on
    /// the byte order, or on whether "true" is 1 or -1, is unknown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the byte order and the booleans from a target's triple, or from its architecture alone.
    ///
    /// # Errors
    /// If the architecture is not known.
    pub fn triple(self, triple: &str) -> Result<Self, SettingError> {
        Ok(Self { target: Target::from_triple(triple)?, ..self })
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
    /// | `$eax@1=7`, `0x1000@2=0` | what is there after the first call, or the second |
    ///
    /// # Errors
    /// If the text has none of these forms.
    pub fn set(mut self, input: &str) -> Result<Self, SettingError> {
        self.given.push(input.parse()?);
        Ok(self)
    }

    /// Sets on how many inputs two DAGs are compared. By default small ones get more than large ones.
    pub fn inputs(self, count: usize) -> Self {
        Self { input_count: Some(count), ..self }
    }

    /// Also takes it for a difference if the new DAG is poison, or has undefined behaviour, where the
    /// old one has neither. That is wrong, but LLVM is known to be loose there.
    pub fn poison(self, reports_poison: bool) -> Self {
        Self { reports_poison, ..self }
    }

    /// Gives your own opcodes a meaning, those of a [mirrored](Dag::mirror) graph too.
    ///
    /// `meaning` is asked about each node whose opcode is not generic. It returns the first result, or
    /// `None` if it does not know.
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
        self,
        meaning: impl Fn(&mut Operation<'_>) -> Option<Datum> + Send + Sync + 'a,
    ) -> Self {
        Self { meaning: Some(Arc::new(meaning)), ..self }
    }

    pub(crate) fn mode(&self, machine: Machine, undefined: Undefined, doubt: Doubt) -> Mode<'_> {
        Mode { undefined, doubt, machine, meaning: self.meaning.as_deref() }
    }
}

impl fmt::Debug for Evaluator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("seed", &self.seed).finish_non_exhaustive()
    }
}
