//! Workloads on tasks.

use std::future::Future;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use tokio::task::{self, JoinSet};

use crate::loops::{check_sum, nanoseconds_per, plain_loop, time_on, time_tasks, with_background_loop};

const HOPPING_TASKS: u64 = 1000;
const YIELDING_TASKS: u64 = 100;
const CHILDREN_PER_SCOPE: u64 = 100;

/// The volatile read keeps the compiler from folding a whole workload into a formula.
async fn identity(value: u64) -> u64 {
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::read_volatile(&value) }
}

/// Tokio cannot move a task, so a hop is half of a spawn on the other loop and its join.
fn hop_with(tasks: u64, count: u64) -> f64 {
    let round_trip = with_background_loop(|away| {
        time_tasks(tasks, count / 2, |round_trips| {
            let away = away.clone();
            async move {
                for _ in 0..round_trips {
                    away.spawn(async {}).await.unwrap();
                }
            }
        })
    });
    round_trip / 2.0
}

pub fn hop(count: u64) -> f64 {
    hop_with(1, count)
}

pub fn hop_many(count: u64) -> f64 {
    hop_with(HOPPING_TASKS, count)
}

pub fn yield_now(count: u64) -> f64 {
    time_tasks(YIELDING_TASKS, count, |times| async move {
        for _ in 0..times {
            task::yield_now().await;
        }
    })
}

/// Times awaiting `operation(i)`, which gives `i`, for each `i` below `count` in turn.
fn time_in_turn<F: Future<Output = u64> + Send>(count: u64, operation: impl Fn(u64) -> F + Send + 'static) -> f64 {
    time_on(plain_loop(), count, async move {
        let mut sum = 0;
        for i in 0..count {
            let result = operation(i);
            sum += result.await;
        }
        check_sum(sum, count);
    })
}

pub fn spawn_join(count: u64) -> f64 {
    time_in_turn(count, |i| async move { tokio::spawn(identity(i)).await.unwrap() })
}

pub fn offload(count: u64) -> f64 {
    time_in_turn(count, |i| async move { task::spawn_blocking(move || i).await.unwrap() })
}

pub fn when_all(count: u64) -> f64 {
    time_in_turn(count, |i| async move {
        let (first, second) = tokio::join!(identity(i), identity(0));
        first + second
    })
}

pub fn scope(count: u64) -> f64 {
    time_on(plain_loop(), count, async move {
        let mut sum = 0;
        let mut children = JoinSet::new();
        for first in (0..count).step_by(CHILDREN_PER_SCOPE as usize) {
            for i in first..count.min(first + CHILDREN_PER_SCOPE) {
                children.spawn(identity(i));
            }
            while let Some(result) = children.join_next().await {
                sum += result.unwrap();
            }
        }
        check_sum(sum, count);
    })
}

pub fn execute(count: u64) -> f64 {
    // Only the loop adds to it, so a load and a store will do; spawning and joining order the other accesses.
    static SUM: AtomicU64 = AtomicU64::new(0);
    SUM.store(0, Relaxed);
    let waiter = plain_loop();
    with_background_loop(|target| {
        let start = Instant::now();
        for i in 0..count {
            target.spawn(async move { SUM.store(SUM.load(Relaxed) + i, Relaxed) });
        }
        check_sum(waiter.block_on(target.spawn(async { SUM.load(Relaxed) })).unwrap(), count);
        nanoseconds_per(start, count)
    })
}
