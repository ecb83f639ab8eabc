//! Each way of handing work to a loop, from each place. To Tokio, they are all `spawn`.

use std::future::Future;
use std::mem::MaybeUninit;
use std::time::Duration;

use tokio::runtime::{Handle, Runtime};
use tokio::sync::{oneshot, Notify};
use tokio::{task, time};

use crate::loops::{Caller::*, *};
use crate::Workload;

pub const WORKLOADS: &[Workload] = &[
    ("execute", |count, batch| flood(Thread, plain_loop, count, batch, execute::<1>), 1),
    ("execute-local", |count, batch| flood(Local, plain_loop, count, batch, execute::<1>), 1000),
    ("execute-remote", |count, batch| flood(Remote, plain_loop, count, batch, execute::<1>), 1000),
    ("execute-256", |count, batch| flood(Thread, plain_loop, count, batch, execute::<32>), 1),
    ("execute-4k", |count, batch| flood(Thread, plain_loop, count, batch, execute::<512>), 1),
    ("execute-local-256", |count, batch| flood(Local, plain_loop, count, batch, execute::<32>), 1000),
    ("execute-local-4k", |count, batch| flood(Local, plain_loop, count, batch, execute::<512>), 1000),
    ("schedule", |count, batch| flood(Thread, timed_loop, count, batch, schedule), 1),
    ("schedule-local", |count, batch| flood(Local, timed_loop, count, batch, schedule), 1000),
    ("schedule-remote", |count, batch| flood(Remote, timed_loop, count, batch, schedule), 1000),
    ("submit", |count, batch| gather(Thread, count, batch, submit::<1>), 1000),
    ("submit-wait", |count, batch| gather(Thread, count, batch, submit::<1>), 1),
    ("submit-local", |count, batch| gather(Local, count, batch, submit::<1>), 1000),
    ("submit-remote", |count, batch| gather(Remote, count, batch, submit::<1>), 1000),
    ("submit-remote-256", |count, batch| gather(Remote, count, batch, submit::<32>), 1000),
    ("submit-remote-4k", |count, batch| gather(Remote, count, batch, submit::<512>), 1000),
    ("spawn-local", |count, batch| gather(Local, count, batch, submit::<1>), 1000),
    ("spawn-remote", |count, batch| gather(Remote, count, batch, submit::<1>), 1000),
    ("spawn-thread", |count, batch| gather(Thread, count, batch, submit::<1>), 1000),
    ("frame-4k", |count, batch| gather(Local, count, batch, spawn_large::<512>), 1000),
    ("frame-64k", |count, batch| gather(Local, count, batch, spawn_large::<8192>), 1000),
    ("promise-local", |count, batch| gather(Local, count, batch, promise_here), 1000),
    ("promise-remote", |count, batch| gather(Remote, count, batch, promise_there), 1000),
    ("promise-thread", |count, batch| gather(Thread, count, batch, promise_there), 1000),
    ("when-all-range", |count, batch| gather(Local, count, batch, submit::<1>), 1000),
];

/// Adds up the numbers below `count` on one loop.
#[derive(Default)]
struct Tally {
    count: u64,
    added: Counter,
    sum: Counter,
    complete: Notify,
}

impl Tally {
    fn add(&self, value: u64) {
        self.sum.add(value);
        if self.added.add(1) == self.count {
            self.complete.notify_one();
        }
    }
}

fn unpack(cargo: &[u64]) -> u64 {
    cargo[cargo[0] as usize % cargo.len()]
}

fn execute<const WORDS: usize>(target: &Handle, ran: &'static Tally, value: u64) {
    let cargo = [value; WORDS];
    target.spawn(async move { ran.add(unpack(&cargo)) });
}

fn schedule(target: &Handle, ran: &'static Tally, value: u64) {
    let deadline = time::Instant::now() + Duration::from_micros(value % 1000);
    target.spawn(async move {
        time::sleep_until(deadline).await;
        ran.add(value);
    });
}

fn flood<P>(caller: Caller, make: fn() -> Runtime, count: u64, batch: u64, post: P) -> f64
where
    P: Fn(&Handle, &'static Tally, u64) + Send + 'static,
{
    let ran: &Tally = Box::leak(Box::new(Tally { count, ..Tally::default() }));
    with_target(caller, make, |home, target| {
        time_from(caller, home, count, async move {
            for first in (0..count).step_by(batch as usize) {
                for i in first..count.min(first + batch) {
                    post(&target, ran, i);
                }
                if caller != Thread {
                    task::yield_now().await;
                }
            }
            ran.complete.notified().await;
            check_sum(ran.sum.get(), count);
        })
    })
}

fn submit<const WORDS: usize>(target: &Handle, value: u64) -> task::JoinHandle<u64> {
    let cargo = [value; WORDS];
    target.spawn(async move { unpack(&cargo) })
}

fn spawn_large<const WORDS: usize>(target: &Handle, value: u64) -> task::JoinHandle<u64> {
    target.spawn(async move {
        let mut buffer = [MaybeUninit::<u64>::uninit(); WORDS];
        let kept = buffer[value as usize % WORDS].write(value);
        task::yield_now().await;
        opaque(kept)
    })
}

fn promise_here(_: &Handle, value: u64) -> oneshot::Receiver<u64> {
    let (promise, future) = oneshot::channel();
    promise.send(value).unwrap();
    future
}

fn promise_there(target: &Handle, value: u64) -> oneshot::Receiver<u64> {
    let (promise, future) = oneshot::channel();
    target.spawn(async move { promise.send(value).unwrap() });
    future
}

fn gather<F, E>(caller: Caller, count: u64, batch: u64, start: impl Fn(&Handle, u64) -> F + Send + 'static) -> f64
where
    F: Future<Output = Result<u64, E>> + Send,
    E: std::fmt::Debug,
{
    with_target(caller, plain_loop, |home, target| {
        time_from(caller, home, count, async move {
            let mut started = Vec::new();
            let mut sum = 0;
            for first in (0..count).step_by(batch as usize) {
                for i in first..count.min(first + batch) {
                    started.push(start(&target, i));
                }
                for result in started.drain(..) {
                    sum += result.await.unwrap();
                }
            }
            check_sum(sum, count);
        })
    })
}
