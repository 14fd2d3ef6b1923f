//! Comparing a DAG with text, in a test.

use crate::dag::Dag;

/// Asserts that a DAG has the structure of the one in a text, whatever its ids and order.
///
/// The text can be in any dialect and layout. Dead nodes count. A failure shows the [`Diff`](crate::Diff).
///
/// ```
/// use selection_dag::{Dag, Opcode, ValueType, assert_dag_eq};
///
/// let mut dag = Dag::new();
/// let seven = dag.constant(7, ValueType::I32);
/// let swapped = dag.node(Opcode::BSWAP, ValueType::I32, [seven]);
/// dag.set_root(swapped);
/// assert_dag_eq!(dag, "t9: i32 = bswap Constant:i32<7>");
/// ```
#[macro_export]
macro_rules! assert_dag_eq {
    ($dag:expr, $expected:expr $(,)?) => {
        $crate::Dag::assert_eq_text(&$dag, ::core::convert::AsRef::<str>::as_ref(&$expected))
    };
}

impl Dag {
    /// What [`assert_dag_eq!`] calls. It is no part of the API.
    #[doc(hidden)]
    #[track_caller]
    pub fn assert_eq_text(&self, expected: &str) {
        let expected: Self = match expected.parse() {
            Ok(dag) => dag,
            Err(error) => {
                panic!("the expected text should be a DAG: {error}\n  {}", error.excerpt().0)
            }
        };
        let diff = expected.diff(self);
        assert!(
            diff.is_empty(),
            "the DAG should have the expected structure (- expected, + actual):\n{diff}\nThe actual DAG:\n{}",
            self.snapshot(),
        );
    }
}
