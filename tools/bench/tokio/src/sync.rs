//! Channels, locks and events. Both ends of a channel try the immediate call first, which is faster than always
//! awaiting.

use std::thread;

use tokio::sync::{mpsc, watch, Mutex, Semaphore};
use tokio::task::yield_now;

use crate::loops::{Caller::*, *};
use crate::Workload;

const CAPACITY: u64 = 1024;
const PERMITS: usize = 10;

pub const WORKLOADS: &[Workload] = &[
    ("channel", |count, capacity| pass_values(Local, count, capacity, 1), CAPACITY),
    ("channel-across", |count, capacity| pass_values(Remote, count, capacity, 1), CAPACITY),
    ("send-local", |count, capacity| pass_values(Local, count, capacity, 1), CAPACITY),
    ("send-remote", |count, capacity| pass_values(Remote, count, capacity, 1), CAPACITY),
    ("send-thread", pass_from_thread, CAPACITY),
    ("producers-local", |count, producers| pass_values(Local, count, CAPACITY, producers), 100),
    ("producers-remote", |count, producers| pass_values(Remote, count, CAPACITY, producers), 100),
    ("mutex", |count, tasks| mutex(Local, count, tasks), 100),
    ("mutex-across", |count, tasks| mutex(Remote, count, tasks), 100),
    ("semaphore", |count, tasks| semaphore(Local, count, tasks), 100),
    ("semaphore-across", |count, tasks| semaphore(Remote, count, tasks), 100),
    ("event-local", |count, waiters| event(Local, count, waiters), 100),
    ("event-remote", |count, waiters| event(Remote, count, waiters), 100),
    ("event-thread", |count, waiters| event(Thread, count, waiters), 100),
];

async fn produce(values: mpsc::Sender<u64>, first: u64, end: u64) {
    for i in first..end {
        if values.try_send(i).is_err() {
            values.send(i).await.unwrap();
        }
    }
}

async fn consume(mut values: mpsc::Receiver<u64>, count: u64) {
    let mut sum = 0;
    for _ in 0..count {
        sum += match values.try_recv() {
            Ok(value) => value,
            Err(_) => values.recv().await.unwrap(),
        };
    }
    check_sum(sum, count);
}

fn pass_values(sender: Caller, count: u64, capacity: u64, producers: u64) -> f64 {
    let (values, receiver) = mpsc::channel(capacity as usize);
    let each = share(count, producers);
    with_target(sender, plain_loop, |home, away| {
        time_on(home, each * producers, async move {
            for i in 0..producers {
                away.spawn(produce(values.clone(), i * each, (i + 1) * each));
            }
            consume(receiver, each * producers).await;
        })
    })
}

fn pass_from_thread(count: u64, capacity: u64) -> f64 {
    let (values, receiver) = mpsc::channel(capacity as usize);
    thread::scope(|threads| {
        threads.spawn(|| {
            for i in 0..count {
                if values.try_send(i).is_err() {
                    values.blocking_send(i).unwrap();
                }
            }
        });
        time_on(plain_loop(), count, consume(receiver, count))
    })
}

/// Times tasks that are dealt out to one loop or to two.
fn time_rivals<F>(rivals: Caller, tasks: u64, count: u64, make_task: impl Fn(u64) -> F) -> f64
where
    F: std::future::Future<Output = ()> + Send + 'static,
{
    with_target(rivals, plain_loop, |home, away| {
        let loops = vec![home.handle().clone(), away];
        time_tasks_on(home, loops, tasks, count, make_task)
    })
}

fn mutex(rivals: Caller, count: u64, tasks: u64) -> f64 {
    let lock: &Mutex<u64> = Box::leak(Box::default());
    let figure = time_rivals(rivals, tasks, count, |times| async move {
        for _ in 0..times {
            let mut guarded = lock.lock().await;
            if tasks > 1 {
                yield_now().await;
            }
            *guarded += 1;
        }
    });
    assert_eq!(*lock.blocking_lock(), share(count, tasks) * tasks);
    figure
}

fn semaphore(rivals: Caller, count: u64, tasks: u64) -> f64 {
    let permits: &Semaphore = Box::leak(Box::new(Semaphore::new(PERMITS)));
    let figure = time_rivals(rivals, tasks, count, |times| async move {
        for _ in 0..times {
            let _held = permits.acquire().await.unwrap();
            yield_now().await;
        }
    });
    assert_eq!(permits.available_permits(), PERMITS);
    figure
}

/// A `watch` channel is what wakes every waiter and cannot be missed. The last of them to wake reports the round.
fn event(setter: Caller, count: u64, waiters: u64) -> f64 {
    let rounds = share(count, waiters);
    let (begin, begun) = watch::channel(());
    let (report, mut reports) = mpsc::channel(1);
    let woken = Counter::leaked();
    with_target(setter, plain_loop, |home, away| {
        time_from(setter, home, rounds * waiters, async move {
            for _ in 0..waiters {
                let (mut begun, report) = (begun.clone(), report.clone());
                away.spawn(async move {
                    for round in 0..rounds {
                        begun.changed().await.unwrap();
                        if woken.add(1) == (round + 1) * waiters {
                            report.try_send(round).unwrap();
                        }
                    }
                });
            }
            for round in 0..rounds {
                begin.send_replace(());
                assert_eq!(reports.recv().await, Some(round));
            }
        })
    })
}
