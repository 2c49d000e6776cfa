//! Workers that take one job at a time, and wait when their results are not being consumed.

use std::num::NonZeroUsize;
use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::{Context, Result};

/// The main thread's size, so that a source is analysed alike by `check` and by `scan`.
const STACK_BYTES: usize = 8 << 20;

/// Hands each result to `consume` as it comes, in no fixed order. Its first error stops the work.
pub fn for_each<Job, Done: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    workers: NonZeroUsize,
    work: impl Fn(Job) -> Done + Sync,
    consume: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    let jobs = Mutex::new(jobs.fuse());
    let next = || jobs.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(workers.get().min(64) * 4);
        for _ in 0..workers.get() {
            let (sender, work) = (sender.clone(), &work);
            let worker = move || std::iter::from_fn(next).try_for_each(|job| sender.send(work(job)).ok());
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, worker).context("cannot start a thread; try fewer --jobs")?;
        }
        drop(sender);
        results.into_iter().try_for_each(consume)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn workers_stay_a_bounded_way_ahead_of_an_endless_list() {
        let started = AtomicUsize::new(0);
        let mut consumed = 0;
        let work = |_| started.fetch_add(1, Ordering::SeqCst);
        let stopped = for_each(0.., NonZeroUsize::new(2).unwrap(), work, |_| {
            consumed += 1;
            anyhow::ensure!(consumed < 1000, "enough");
            Ok(())
        });
        assert!(stopped.is_err());
        assert!((1000..=1010).contains(&started.into_inner()));
    }
}
