//! Switching, calling, and whole loops.

use std::future::Future;
use std::pin::Pin;
use std::thread;
use std::time::Instant;

use tokio::runtime::Builder;
use tokio::task;

use crate::loops::*;
use crate::Workload;

pub const WORKLOADS: &[Workload] = &[
    ("hop", hop, 1),
    ("hop-many", hop, 1000),
    ("yield", yield_now, 100),
    ("spawn-join", spawn_join, 1),
    ("spawn-throw", spawn_failure, 1),
    ("nested", nested, 1),
    ("loop-run", |count, _| one_loop_after_another(count, run_here), 1),
    ("loop-thread", |count, _| one_loop_after_another(count, run_on_thread), 1),
];

/// Tokio cannot move a task, so a hop is half of a spawn on the other loop and its join.
fn hop(count: u64, tasks: u64) -> f64 {
    let round_trip = with_target(Caller::Remote, plain_loop, |home, away| {
        time_tasks(home, tasks, count / 2, |round_trips| {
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

fn yield_now(count: u64, tasks: u64) -> f64 {
    time_tasks(plain_loop(), tasks, count, |times| async move {
        for _ in 0..times {
            task::yield_now().await;
        }
    })
}

fn spawn_join(count: u64, _: u64) -> f64 {
    time_in_turn(plain_loop(), 1, count, |i| async move { tokio::spawn(identity(i)).await.unwrap() })
}

/// Rust's way to fail is to return an error.
fn spawn_failure(count: u64, _: u64) -> f64 {
    time_in_turn(plain_loop(), 1, count, |i| async move {
        let outcome: Result<u64, String> = tokio::spawn(async { Err("failed".into()) }).await.unwrap();
        outcome.unwrap_or(i)
    })
}

fn descend(value: u64, depth: u64) -> Pin<Box<dyn Future<Output = u64> + Send>> {
    Box::pin(async move {
        if depth > 1 {
            descend(value, depth - 1).await
        } else {
            opaque(&value)
        }
    })
}

fn nested(count: u64, depth: u64) -> f64 {
    time_in_turn(plain_loop(), 1, share(count, depth), move |i| descend(i, depth)) / depth as f64
}

fn run_here(value: u64) -> u64 {
    Builder::new_current_thread().enable_all().build().unwrap().block_on(identity(value))
}

fn run_on_thread(value: u64) -> u64 {
    thread::spawn(move || run_here(value)).join().unwrap()
}

fn one_loop_after_another(count: u64, life: fn(u64) -> u64) -> f64 {
    let start = Instant::now();
    check_sum((0..count).map(life).sum(), count);
    nanoseconds_per(start, count)
}
