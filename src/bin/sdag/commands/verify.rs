//! `sdag verify`

use std::io::Write;

use crate::input::pipeline::for_each_dag;
use crate::options::File;
use crate::options::Selectors;
use crate::output::console::Console;
use crate::output::names;
use crate::output::outcome::Outcome;

pub(crate) fn run(file: &File, selectors: &Selectors, console: &mut Console) -> Outcome {
    for_each_dag(&file.path, selectors, console, |name, dump, console| {
        for fault in dump.dag().verify().err().iter().flatten() {
            console.mark_found();
            writeln!(console, "{name}:{}: {}: {fault}", dump.line(), names::describe(dump))?;
        }
        Ok(())
    })
}
