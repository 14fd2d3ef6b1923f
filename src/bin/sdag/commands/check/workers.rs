//! Working on all cores, with the results in the order of the input.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};

use crate::output::outcome::Outcome;

/// So many jobs may wait for each core, so that one long job does not leave the others idle.
const JOBS_PER_CORE: usize = 16;

/// Gives `finish` what `work` makes of each job. Only a few jobs are in memory at a time.
pub(super) fn in_order<Job: Send, Done: Send>(
    jobs: impl Iterator<Item = Outcome<Job>>,
    work: impl Fn(Job) -> Done + Sync,
    mut finish: impl FnMut(Done) -> Outcome,
) -> Outcome {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let (queue, waiting) = channel::<(Job, SyncSender<Done>)>();
    let waiting = Mutex::new(waiting);
    let next_job = || waiting.lock().ok()?.recv().ok();
    std::thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                while let Some((job, result)) = next_job() {
                    // Nobody waits for it once the output has failed.
                    let _ = result.send(work(job));
                }
            });
        }
        // The workers end when this is dropped.
        let queue = queue;
        let mut results: VecDeque<Receiver<Done>> = VecDeque::new();
        let mut ending = Ok(());
        for job in jobs {
            let (sender, result) = sync_channel(1);
            match job {
                Ok(job) => _ = queue.send((job, sender)),
                Err(stop) => {
                    ending = Err(stop);
                    break;
                }
            }
            results.push_back(result);
            while let Some(done) =
                results.front().and_then(|first| match results.len() > JOBS_PER_CORE * cores {
                    true => first.recv().ok(),
                    false => first.try_recv().ok(),
                })
            {
                results.pop_front();
                finish(done)?;
            }
        }
        results.iter().filter_map(|result| result.recv().ok()).try_for_each(finish)?;
        ending
    })
}
