//! A whole back end for Wren, an invented 32-bit RISC machine, in four small steps.
//!
//! It prints assembly. With `--log` it prints a log for `sdag` instead:
//!
//! ```sh
//! cargo run --features eval --example tiny_backend -- --log > wren.log
//! sdag diff wren.log
//! ```

mod backend;

use std::error::Error;
use std::io;

use selection_dag::Combiner;

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1).as_deref() {
        None => print!("{}", backend::compile(io::sink(), Combiner::new())?),
        Some("--log") => drop(backend::compile(io::stdout(), Combiner::new())?),
        Some(_) => return Err("usage: tiny_backend [--log]".into()),
    }
    Ok(())
}
