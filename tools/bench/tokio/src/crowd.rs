//! Live tasks that yield, sleep or are cancelled. Starting them is not timed, and is all the warm-up that they get.

use std::future::{pending, Future};
use std::time::Instant;

use tokio::runtime::Runtime;
use tokio::task::{yield_now, JoinSet};
use tokio::time::{interval, sleep, timeout};

use crate::loops::*;
use crate::meters::{cpu_nanoseconds, resident_bytes};
use crate::Workload;

pub const WORKLOADS: &[Workload] = &[
    ("live-yield", |count, tasks| step_together(plain_loop(), count, tasks, yield_now), 1000),
    ("live-sleep", |count, tasks| step_together(timed_loop(), count, tasks, || sleep(SHORT_WAIT)), 1000),
    ("timeout", |count, tasks| step_together(timed_loop(), count, tasks, || timeout(LONG_WAIT, yield_now())), 1000),
    ("timeout-expiring", |count, tasks| step_together(timed_loop(), count, tasks, time_out), 1000),
    ("periodic", periodic, 1000),
    ("cancel", |count, size| mean_of(count, size, cancel), 1000),
    ("shutdown", |count, size| mean_of(count, size, shut_down), 1000),
    ("sleeper-bytes", sleeper_bytes, 1_000_000),
];

fn time_out() -> impl Future {
    timeout(SHORT_WAIT, pending::<()>())
}

/// The task that keeps time is one of the crowd.
fn step_together<F, S>(runtime: Runtime, count: u64, tasks: u64, step: S) -> f64
where
    F: Future + Send,
    S: Fn() -> F + Copy + Send + 'static,
{
    let (present, steps) = (Counter::leaked(), Counter::leaked());
    let timing = runtime.spawn(async move {
        for _ in 1..tasks {
            tokio::spawn(async move {
                present.add(1);
                loop {
                    let next = step();
                    next.await;
                    steps.add(1);
                }
            });
        }
        present.add(1);
        let mut start = None;
        loop {
            let next = step();
            next.await;
            let now = steps.add(1);
            match start {
                None if present.get() == tasks => start = Some((now, cpu_nanoseconds())),
                Some((first, cpu)) if now - first >= count => return (cpu_nanoseconds() - cpu) / (now - first) as f64,
                _ => {}
            }
        }
    });
    runtime.block_on(timing).unwrap()
}

fn periodic(count: u64, jobs: u64) -> f64 {
    let ticks = Counter::leaked();
    timed_loop().block_on(async {
        for _ in 0..jobs {
            tokio::spawn(async move {
                let mut ticker = interval(SHORT_WAIT);
                loop {
                    ticker.tick().await;
                    ticks.add(1);
                }
            });
        }
        let start = cpu_nanoseconds();
        while ticks.get() < count {
            sleep(5 * SHORT_WAIT).await;
        }
        (cpu_nanoseconds() - start) / ticks.get() as f64
    })
}

async fn doze(asleep: &Counter) {
    asleep.add(1);
    sleep(LONG_WAIT).await;
}

/// Returns a loop with `count` sleepers on it, which `spawn` starts.
fn fill(count: u64, mut spawn: impl FnMut(&'static Counter)) -> Runtime {
    let runtime = timed_loop();
    let asleep = Counter::leaked();
    runtime.block_on(async {
        (0..count).for_each(|_| spawn(asleep));
        while asleep.get() < count {
            yield_now().await;
        }
    });
    runtime
}

fn detached_sleepers(count: u64) -> Runtime {
    fill(count, |asleep| drop(tokio::spawn(doze(asleep))))
}

fn cancel(count: u64) -> f64 {
    let mut sleepers = JoinSet::new();
    let runtime = fill(count, |asleep| drop(sleepers.spawn(doze(asleep))));
    time_on(runtime, count, async move { sleepers.shutdown().await })
}

fn shut_down(count: u64) -> f64 {
    let runtime = detached_sleepers(count);
    let start = Instant::now();
    drop(runtime);
    nanoseconds_per(start, count)
}

fn sleeper_bytes(_: u64, count: u64) -> f64 {
    let before = resident_bytes();
    let _runtime = detached_sleepers(count);
    (resident_bytes() - before) / count as f64
}

/// Repeats a workload that performs `size` operations, until it has performed `count`.
fn mean_of(count: u64, size: u64, once: fn(u64) -> f64) -> f64 {
    let times = share(count, size);
    (0..times).map(|_| once(size)).sum::<f64>() / times as f64
}
