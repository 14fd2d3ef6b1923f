//! `sdag verify`

use std::io::Write;

use crate::args::File;
use crate::console::{Console, Outcome};
use crate::names;
use crate::pipeline::for_each_dag;
use crate::select::Selectors;

pub(crate) fn run(file: &File, selectors: &Selectors, console: &mut Console) -> Outcome {
    for_each_dag(&file.path, selectors, console, |name, dump, console| {
        for fault in dump.dag().verify().err().iter().flatten() {
            console.mark_found();
            writeln!(console, "{name}:{}: {}: {fault}", dump.line(), names::describe(dump))?;
        }
        Ok(())
    })
}
