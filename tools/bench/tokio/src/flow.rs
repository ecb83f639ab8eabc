//! Combinators, scopes, task-local values and the blocking pool.

use tokio::task::{self, JoinSet};
use tokio::time::{sleep, timeout};

use crate::loops::{Caller::*, *};
use crate::Workload;

pub const WORKLOADS: &[Workload] = &[
    ("when-all", when_all, 1),
    ("when-any", when_any, 100),
    ("when-any-task", when_any, 100),
    ("first-success", when_any, 100),
    ("timeout-ready", in_time, 1),
    ("task-local", task_local, 1),
    ("offload", offload, 1),
    ("scope", |count, size| scope(Local, count, size), 100),
    ("scope-remote", |count, size| scope(Remote, count, size), 100),
    ("task-group", |count, size| scope(Local, count, size), 100),
    ("task-group-remote", |count, size| scope(Remote, count, size), 100),
];

fn when_all(count: u64, _: u64) -> f64 {
    time_in_turn(plain_loop(), 1, count, |i| async move {
        let (first, second) = tokio::join!(identity(i), identity(0));
        first + second
    })
}

fn when_any(count: u64, tasks: u64) -> f64 {
    time_in_turn(timed_loop(), tasks, count, |i| async move {
        tokio::select! {
            biased;
            _ = sleep(LONG_WAIT) => 0,
            _ = task::yield_now() => i,
        }
    })
}

fn in_time(count: u64, _: u64) -> f64 {
    time_in_turn(timed_loop(), 1, count, |i| async move { timeout(LONG_WAIT, identity(i)).await.unwrap() })
}

tokio::task_local! {
    static REQUEST_ID: u64;
}

fn task_local(count: u64, reads: u64) -> f64 {
    time_in_turn(plain_loop(), 1, count, move |i| {
        REQUEST_ID.scope(i, async move { (0..reads).fold(0, |_, _| REQUEST_ID.with(opaque)) })
    })
}

fn offload(count: u64, tasks: u64) -> f64 {
    time_in_turn(plain_loop(), tasks, count, |i| async move { task::spawn_blocking(move || i).await.unwrap() })
}

fn scope(parent: Caller, count: u64, size: u64) -> f64 {
    with_target(parent, plain_loop, |home, target| {
        time_on(home, count, async move {
            let mut sum = 0;
            let mut children = JoinSet::new();
            for first in (0..count).step_by(size as usize) {
                for i in first..count.min(first + size) {
                    children.spawn_on(identity(i), &target);
                }
                while let Some(result) = children.join_next().await {
                    sum += result.unwrap();
                }
            }
            check_sum(sum, count);
        })
    })
}
