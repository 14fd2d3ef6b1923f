//! Reading on one thread while a command works on another.

use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{
    Receiver, RecvTimeoutError, SyncSender, TrySendError, channel, sync_channel,
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use selection_dag::Dump;

use super::Input;
use super::select::Selection;
use crate::options::Selectors;
use crate::output::console::Console;
use crate::output::outcome::Outcome;

/// DAGs cross between the threads in batches of about this many nodes.
const BATCH_NODES: u64 = 4000;

/// After so long without a batch the input has paused, and what has arrived is shown.
const PAUSE: Duration = Duration::from_millis(20);

/// Whether a command looks at the graph of each DAG.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    Graphs,
    Titles,
}

/// Calls `command` with the input's name and each selected DAG, once its problems are reported.
pub(crate) fn for_each_dag(
    path: &Path,
    selectors: &Selectors,
    console: &mut Console,
    mut command: impl FnMut(&str, &Dump, &mut Console) -> Outcome,
) -> Outcome {
    for_each_dump(path, selectors, Needs::Graphs, console, |name, dump, console| {
        console.diagnose(name, dump);
        command(name, dump, console)
    })
}

/// Calls `command` with the input's name and each selected DAG, as it arrives.
pub(crate) fn for_each_dump(
    path: &Path,
    selectors: &Selectors,
    needs: Needs,
    console: &mut Console,
    mut command: impl FnMut(&str, &Dump, &mut Console) -> Outcome,
) -> Outcome {
    let mut input = Input::open(path, console)?;
    let name = input.name.clone();
    // A file never pauses, so a second thread helps only if there is a second core and work for it.
    let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    if input.is_file && (needs == Needs::Titles || !has_cores) {
        let mut selection = Selection::new(selectors);
        while let Some(dump) = selection.next(&mut input)? {
            command(&name, &dump, console)?;
        }
        return selection.finish(&input);
    }

    let ((ready, batches), (used, returned)) = (sync_channel(2), channel());
    let gathering = Arc::new(Mutex::new(Vec::new()));
    let producer = Producer { gathering: gathering.clone(), ready, returned, needs };
    let selectors = selectors.clone();
    // It is not scoped, so that a command that stops does not wait for more input.
    let reader = std::thread::spawn(move || producer.read(input, Selection::new(&selectors)));
    loop {
        let (batch, has_paused) = match batches.recv_timeout(PAUSE) {
            Ok(batch) => (batch, false),
            Err(RecvTimeoutError::Timeout) => {
                // The producer holds the lock while it sends, so nothing earlier is on its way.
                let Ok(mut dumps) = gathering.try_lock() else { continue };
                (batches.try_recv().unwrap_or_else(|_| Batch::take(&mut dumps)), true)
            }
            Err(RecvTimeoutError::Disconnected) => break,
        };
        for dump in &batch.dumps {
            // Each thread frees what it allocated, or the two queue for the allocator's locks.
            let copy = (!batch.is_parsed && needs == Needs::Graphs).then(|| dump.clone());
            command(&name, copy.as_ref().unwrap_or(dump), console)?;
        }
        if has_paused {
            console.flush()?;
        }
        // Once the reader is done, the batch is simply dropped here.
        let _ = used.send(batch.dumps);
    }
    reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The DAGs that cross between the threads together.
struct Batch {
    dumps: Vec<Dump>,
    is_parsed: bool,
}

impl Batch {
    fn take(dumps: &mut Vec<Dump>) -> Self {
        Self { dumps: std::mem::take(dumps), is_parsed: false }
    }
}

/// The reading thread's ends of what the two share.
struct Producer {
    /// The DAGs that are not yet a whole batch.
    gathering: Arc<Mutex<Vec<Dump>>>,
    ready: SyncSender<Batch>,
    returned: Receiver<Vec<Dump>>,
    needs: Needs,
}

impl Producer {
    fn read(&self, mut input: Input, mut selection: Selection<'_>) -> Outcome {
        let mut nodes = 0_u64;
        let outcome = loop {
            match selection.next(&mut input) {
                Ok(Some(dump)) => {
                    nodes = nodes.saturating_add(dump.node_count().max(1));
                    self.gathering().push(dump);
                }
                Ok(None) => break selection.finish(&input),
                Err(stop) => break Err(stop),
            }
            if nodes >= BATCH_NODES {
                nodes = 0;
                if !self.send() {
                    return Ok(());
                }
            }
        };
        self.send();
        outcome
    }

    fn gathering(&self) -> MutexGuard<'_, Vec<Dump>> {
        self.gathering.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Parses the batch if the command is busy, which shares the work evenly. Returns false if the
    /// command has stopped.
    fn send(&self) -> bool {
        self.returned.try_iter().for_each(drop);
        let mut dumps = self.gathering();
        match self.ready.try_send(Batch::take(&mut dumps)) {
            Err(TrySendError::Full(batch)) => {
                batch
                    .dumps
                    .iter()
                    .filter(|_| self.needs == Needs::Graphs)
                    .for_each(|dump| _ = dump.dag());
                self.ready.send(Batch { is_parsed: true, ..batch }).is_ok()
            }
            result => result.is_ok(),
        }
    }
}
