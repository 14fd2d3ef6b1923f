//! Dumping a DAG to standard error: on request, from a debugger, or when a pass panics.

use std::io::{self, Write};
use std::ops::{Deref, DerefMut};

use crate::dag::Dag;
use crate::ir::Label;

/// For a debugger: `call selection_dag::print::debug::sdag_dump(&dag)`.
extern "C" fn sdag_dump(dag: &Dag) {
    dag.dump();
}

/// For a debugger: `t<number>` and each node below it.
extern "C" fn sdag_dump_node(dag: &Dag, number: u64) {
    let text = match dag.find(Label::Number(number)) {
        Some(node) => dag.at(node).tree().to_string(),
        None => format!("there is no t{number}\n"),
    };
    // There is nowhere left to report a failure to write to standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// No program calls these, so the linker would drop them.
#[cfg_attr(debug_assertions, used)]
#[cfg_attr(not(debug_assertions), expect(dead_code, reason = "a release build leaves them out"))]
static FOR_DEBUGGERS: (extern "C" fn(&Dag), extern "C" fn(&Dag, u64)) = (sdag_dump, sdag_dump_node);

/// A borrowed [`Dag`] that is dumped to standard error if the thread panics while it lives.
#[derive(Debug)]
#[must_use = "the DAG is only guarded until this is dropped"]
pub struct DumpOnPanic<'a>(&'a mut Dag);

impl Dag {
    /// Writes the DAG to standard error, as `{}` would.
    pub fn dump(&self) {
        // There is nowhere left to report a failure to write to standard error.
        let _ = write!(io::stderr().lock(), "{self}");
    }

    /// Guards a pass: `combine(&mut dag.dump_on_panic())`.
    pub fn dump_on_panic(&mut self) -> DumpOnPanic<'_> {
        DumpOnPanic(self)
    }
}

impl Deref for DumpOnPanic<'_> {
    type Target = Dag;

    fn deref(&self) -> &Dag {
        self.0
    }
}

impl DerefMut for DumpOnPanic<'_> {
    fn deref_mut(&mut self) -> &mut Dag {
        self.0
    }
}

impl Drop for DumpOnPanic<'_> {
    fn drop(&mut self) {
        // The macro is what a test harness captures, and shows beside the panic's message.
        if std::thread::panicking() {
            eprint!("The DAG at the time of the panic:\n{}", self.0);
        }
    }
}
