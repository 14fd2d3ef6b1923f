//! The bits of a value that are the same on all inputs.

use super::block::Options;
use super::inputs::{Choices, Sample};
use super::lower::Request;
use super::target::Consulted;
use super::term::Cone;
use super::{Evaluator, Machine, Terms};
use crate::dag::{Dag, Output, Value};

/// What is known of the low 128 bits of a value, or of every lane of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    zeros: u128,
    ones: u128,
}

impl KnownBits {
    /// The bits that are always 0.
    pub fn zeros(self) -> u128 {
        self.zeros
    }

    /// The bits that are always 1.
    pub fn ones(self) -> u128 {
        self.ones
    }

    fn common(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }
}

impl Evaluator<'_> {
    /// The bits of a value that are the same wherever it is not poison. It may miss some. They follow from
    /// the nodes' meanings, those of your own opcodes too, in time that is linear in the DAG.
    ///
    /// ```
    /// use selection_dag::{Dag, Evaluator};
    ///
    /// let dag: Dag = "t1: i8,ch = CopyFromReg t0, Register:i8 %0
    ///                 t2: i8 = shl t1, Constant:i8<4>
    ///                 t3: i8 = add t2, Constant:i8<3>".parse()?;
    /// let known = Evaluator::new().known_bits(&dag, dag.root());
    /// assert_eq!((known.zeros(), known.ones()), (0b1100, 0b0011));
    /// # Ok::<(), selection_dag::Diagnostic>(())
    /// ```
    ///
    /// # Panics
    /// If the handle is stale or from another DAG.
    #[track_caller]
    pub fn known_bits(&self, dag: &Dag, value: Value) -> KnownBits {
        let (target, output) = (self.target.learn_from(dag), dag.expect_value(value));
        let Some((first, consulted)) = self
            .known_on(target.likeliest(), dag, output)
            .filter(|(_, consulted)| !consulted.vscale)
        else {
            return KnownBits::default();
        };
        target.others(consulted).fold(first, |known, machine| {
            known.common(self.known_on(machine, dag, output).unwrap_or_default().0)
        })
    }

    fn known_on(
        &self,
        machine: Machine,
        dag: &Dag,
        output: Output,
    ) -> Option<(KnownBits, Consulted)> {
        let (terms, block) = (Terms::default(), [dag]);
        let mut lowering = self.lowering(&terms, machine, &block);
        lowering.context.hides_addresses = true;
        let request = Request {
            options: Options { has_doubts: true, ..Options::default() },
            only: Some(output.node),
            ..Request::default()
        };
        let lowered = lowering.lower(dag, &request).ok()?;
        let lanes = lowered.result(output)?.lanes()?;
        let cone = Cone::new(&terms, lanes.iter().map(|lane| lane.bits));
        let run = Sample::default().run(&lowering.context, &cone, Choices::Open, &|_| true);
        let known = lanes.iter().map(|lane| {
            let value = run.value(lane.bits);
            let [zeros, ones] = [&value.most().not(), &value.bits]
                .map(|bits| bits.field(0, u128::BITS).to_u128().unwrap_or(0));
            KnownBits { zeros, ones }
        });
        Some((known.reduce(KnownBits::common)?, lowering.context.consulted))
    }
}
