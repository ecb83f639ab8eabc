//! Current-thread runtimes, and timing on them. A runtime gets only the drivers that its workload needs.

use std::future::Future;
use std::thread;
use std::time::Instant;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;

pub fn plain_loop() -> Runtime {
    Builder::new_current_thread().build().unwrap()
}

/// Calls `body` while a second loop runs on a thread of its own.
pub fn with_background_loop<T>(body: impl FnOnce(&Handle) -> T) -> T {
    let runtime = plain_loop();
    let (stop, stopped) = oneshot::channel::<()>();
    thread::scope(|threads| {
        threads.spawn(|| runtime.block_on(stopped));
        let result = body(runtime.handle());
        drop(stop);
        result
    })
}

/// Times `work` as a spawned task, which is cheaper to wake than the future given to `block_on`.
pub fn time_on(runtime: Runtime, operations: u64, work: impl Future<Output = ()> + Send + 'static) -> f64 {
    let start = Instant::now();
    runtime.block_on(runtime.spawn(work)).unwrap();
    nanoseconds_per(start, operations)
}

/// Times `tasks` tasks on one loop. Each comes from `make_task`, which is told its share of `count`.
pub fn time_tasks<F>(tasks: u64, count: u64, make_task: impl Fn(u64) -> F) -> f64
where
    F: Future<Output = ()> + Send + 'static,
{
    let share = (count / tasks).max(1);
    let bodies: Vec<F> = (0..tasks).map(|_| make_task(share)).collect();
    time_on(plain_loop(), tasks * share, async {
        let running: Vec<_> = bodies.into_iter().map(tokio::spawn).collect();
        for task in running {
            task.await.unwrap();
        }
    })
}

pub fn nanoseconds_per(start: Instant, operations: u64) -> f64 {
    start.elapsed().as_secs_f64() * 1e9 / operations as f64
}

/// Panics unless `sum` is that of the numbers below `count`, so that lost work cannot pass for speed.
pub fn check_sum(sum: u64, count: u64) {
    assert_eq!(sum, count * (count - 1) / 2, "the results do not add up");
}
