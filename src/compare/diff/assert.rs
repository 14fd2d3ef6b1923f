//! Comparing a DAG with text, in a test.

use super::Diff;
use crate::dag::{Dag, NodeIndex};
use crate::ir::{Dialect, Ids};
use crate::print::{Buffer, LineWriter};

/// Asserts that a DAG has the structure of the one in a text, whatever its ids and order.
///
/// The text can be in any dialect and layout. Dead nodes count. A failure shows the
/// [`Diff`](crate::Diff) and the DAG, both with the ids of its snapshot.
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
            "the DAG should have the expected structure (- expected, + actual):\n{}\nThe actual DAG:\n{}",
            in_snapshot_ids(&diff),
            self.snapshot(),
        );
    }
}

/// The diff with the new DAG's canonical ids on both sides. An old node has its counterpart's id, or
/// else one that no new node has.
fn in_snapshot_ids(diff: &Diff<'_>) -> String {
    let printers =
        [diff.old, diff.new].map(|dag| dag.display().dialect(Dialect::Llvm22).ids(Ids::Canonical));
    let [mut old, new] = printers.each_ref().map(LineWriter::new);
    if let (Some(old), Some(new)) = (&mut old.canonical, &new.canonical) {
        let mut unused = new.order.len() as u32..;
        for index in &old.order {
            let shared = new.numbers.get(diff.partners[*index]).copied();
            old.numbers[*index] = shared.or_else(|| unused.next()).unwrap_or(0);
        }
    }
    let line = |sign: char, index: NodeIndex| {
        let (lines, dag) = if sign == '-' { (&old, diff.old) } else { (&new, diff.new) };
        Buffer::collect(&|out| match lines.has_line(dag.view(index)) {
            true => lines.line(dag.view(index), 0, out),
            false => lines.operand(index.output(0), out),
        })
    };
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = diff.write(&mut text, &line);
    text
}
