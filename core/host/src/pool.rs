//! Does numbered jobs on several threads, and hands their results on in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// As much as a main thread usually has, so that a pass needs no fewer frames with `-j`.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on `0..count`, each thread with a `State` of its own, and gives each result to `commit` as soon
/// as all before it have been. The first error, in order, ends the run.
pub fn in_order<State: Default, T: Send, E: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(&mut State, usize) -> T + Sync,
    commit: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let next_job = AtomicUsize::new(0);
    let committer = Some(Committer { commit, next: 0 });
    let queue = Mutex::new(Queue { committer, waiting: BTreeMap::new(), outcome: Ok(()) });
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let worker = || {
        let mut state = State::default();
        while let job = next_job.fetch_add(1, Ordering::Relaxed)
            && job < count
        {
            let result = work(&mut state, job);
            let mut queue = lock();
            queue.waiting.insert(job, result);
            // If another thread is committing, it will find this result.
            let Some(mut committer) = queue.committer.take() else { continue };
            while let Some(result) = queue.waiting.remove(&committer.next) {
                drop(queue);
                let outcome = (committer.commit)(result);
                (queue, committer.next) = (lock(), committer.next + 1);
                if outcome.is_err() {
                    queue.outcome = outcome;
                    return next_job.store(count, Ordering::Relaxed);
                }
            }
            queue.committer = Some(committer);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(count) {
            // If the system has no more threads to give, those that we have do the work.
            if std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).is_err() {
                break;
            }
        }
        worker();
    });
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

struct Queue<Commit, T, E> {
    /// A thread takes it while it commits, so that the others need not wait. It is gone for good after an error.
    committer: Option<Committer<Commit>>,
    waiting: BTreeMap<usize, T>,
    outcome: Result<(), E>,
}

struct Committer<Commit> {
    commit: Commit,
    next: usize,
}

#[cfg(test)]
mod tests {
    use super::in_order;

    #[test]
    fn results_come_in_order_and_the_first_error_wins() {
        let mut seen = Vec::new();
        let commit = |job| (job % 700 != 699).then(|| seen.push(job)).ok_or(job);
        assert_eq!(in_order(5000, 4, |(): &mut (), job| job, commit), Err(699));
        assert_eq!(seen, (0..699).collect::<Vec<_>>());
    }
}
