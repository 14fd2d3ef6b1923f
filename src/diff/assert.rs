//! Comparing a DAG with text or with another DAG, in a test.

use std::borrow::Cow;

use super::Diff;
use crate::dag::{Dag, NodeIndex};
use crate::ir::{Dialect, Ids};
use crate::print::{Buffer, LineWriter};

/// Asserts that a DAG has the structure of another, or of the one in a text, whatever its ids and order.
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
/// assert_dag_eq!(dag, dag.clone());
/// ```
#[macro_export]
macro_rules! assert_dag_eq {
    ($dag:expr, $expected:expr $(,)?) => {{
        use $crate::ExpectedDag as _;
        $crate::Dag::assert_structure(&$dag, &$expected.expected_dag())
    }};
}

/// What [`assert_dag_eq!`] compares a DAG with. It is no part of the API.
#[doc(hidden)]
pub trait ExpectedDag {
    fn expected_dag(&self) -> Cow<'_, Dag>;
}

impl ExpectedDag for Dag {
    fn expected_dag(&self) -> Cow<'_, Dag> {
        Cow::Borrowed(self)
    }
}

impl<T: AsRef<str> + ?Sized> ExpectedDag for T {
    #[track_caller]
    fn expected_dag(&self) -> Cow<'_, Dag> {
        match self.as_ref().parse() {
            Ok(dag) => Cow::Owned(dag),
            Err(error) => {
                panic!("the expected text should be a DAG: {error}\n  {}", error.excerpt().0)
            }
        }
    }
}

impl Dag {
    /// What [`assert_dag_eq!`] calls. It is no part of the API.
    #[doc(hidden)]
    #[track_caller]
    pub fn assert_structure(&self, expected: &Self) {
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
