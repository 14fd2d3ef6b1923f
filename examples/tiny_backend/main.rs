//! A whole back end for Wren, an invented 32-bit RISC machine, written as its rules.
//!
//! It prints assembly. `SDAG_DEBUG` turns on its log:
//!
//! ```sh
//! SDAG_DEBUG=all cargo run -q --features eval --example tiny_backend 2> wren.log
//! sdag diff wren.log
//! sdag check wren.log --meanings examples/tiny_backend/backend/wren.meanings
//! ```

mod backend;

use std::error::Error;

use selection_dag::{Combiner, PhaseLog};

fn main() -> Result<(), Box<dyn Error>> {
    let log = PhaseLog::from_env("scale", 0, "entry");
    print!("{}", backend::compile(log, Combiner::new(), Combiner::selector())?);
    Ok(())
}
