//! Reading on one thread while a command works on another.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, channel, sync_channel};

use selection_dag::Dump;

use crate::console::{Console, Outcome};
use crate::input::Input;
use crate::select::{Selection, Selectors};

/// DAGs cross between the threads in batches of about this many nodes.
const BATCH_NODES: u64 = 4000;

/// Calls `command` with the input's name and each selected DAG, once its problems are reported.
pub(crate) fn for_each_dag(
    path: &Path,
    selectors: &Selectors,
    console: &mut Console,
    mut command: impl FnMut(&str, &Dump, &mut Console) -> Outcome,
) -> Outcome {
    let input = Input::open(path, console)?;
    let name = input.name.clone();
    let ((ready, batches), (used, returned)) = (sync_channel(2), channel());
    let hatch = Hatch { ready, returned };
    std::thread::scope(|scope| {
        let reader = scope.spawn(move || read(input, Selection::new(selectors), &hatch));
        for (batch, is_parsed) in batches {
            for dump in &batch {
                // Each thread frees what it allocated, or the two queue for the allocator's locks.
                let copy = (!is_parsed).then(|| dump.clone());
                let dump = copy.as_ref().unwrap_or(dump);
                console.diagnose(&name, dump);
                command(&name, dump, console)?;
            }
            // Once the reader is done, the batch is simply dropped here.
            let _ = used.send(batch);
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn read(mut input: Input, mut selection: Selection<'_>, hatch: &Hatch) -> Outcome {
    let (mut batch, mut nodes) = (Vec::new(), 0_u64);
    let outcome = loop {
        match selection.next(&mut input) {
            Ok(Some(dump)) => {
                nodes = nodes.saturating_add(dump.node_count().max(1));
                batch.push(dump);
            }
            Ok(None) => break selection.finish(&input),
            Err(stop) => break Err(stop),
        }
        if nodes >= BATCH_NODES {
            nodes = 0;
            if !hatch.hand_over(std::mem::take(&mut batch)) {
                return Ok(());
            }
        }
    };
    hatch.hand_over(batch);
    outcome
}

/// The reader's ends of the two channels.
struct Hatch {
    /// Each batch, and whether it is parsed.
    ready: SyncSender<(Vec<Dump>, bool)>,
    returned: Receiver<Vec<Dump>>,
}

impl Hatch {
    /// Parses the batch if the command is busy, which shares the work evenly. Returns false if the
    /// command has stopped.
    fn hand_over(&self, batch: Vec<Dump>) -> bool {
        self.returned.try_iter().for_each(drop);
        match self.ready.try_send((batch, false)) {
            Err(TrySendError::Full((batch, _))) => {
                batch.iter().for_each(|dump| _ = dump.dag());
                self.ready.send((batch, true)).is_ok()
            }
            result => result.is_ok(),
        }
    }
}
