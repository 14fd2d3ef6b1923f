//! `sdag verify`

use std::io::Write;

use crate::args::File;
use crate::console::{Console, Outcome};
use crate::input::Input;
use crate::names;
use crate::select::{Selection, Selectors};

pub(crate) fn run(file: &File, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut input = Input::open(&file.path, console)?;
    let mut selection = Selection::new(selectors);
    while let Some(dump) = selection.next(&mut input, console)? {
        for fault in dump.dag().verify().err().iter().flatten() {
            console.mark_found();
            writeln!(
                console,
                "{}:{}: {}: {fault}",
                input.name,
                dump.line(),
                names::describe(&dump)
            )?;
        }
    }
    selection.finish(&input)
}
