//! Current-thread runtimes, and timing on them. A runtime gets only the drivers that its workload needs.

use std::future::Future;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;

pub const SHORT_WAIT: Duration = Duration::from_millis(1);
pub const LONG_WAIT: Duration = Duration::from_secs(3600);

pub fn plain_loop() -> Runtime {
    Builder::new_current_thread().build().unwrap()
}

pub fn timed_loop() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

/// Where a call comes from: the loop that it is for, another loop, or a plain thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Local,
    Remote,
    Thread,
}

/// Calls `body` with the caller's loop, and the loop that its work is for.
pub fn with_target<T>(caller: Caller, make: fn() -> Runtime, body: impl FnOnce(Runtime, Handle) -> T) -> T {
    let home = make();
    if caller == Caller::Local {
        let target = home.handle().clone();
        return body(home, target);
    }
    with_background_loop(make(), |target| body(home, target.clone()))
}

/// Calls `body` while `runtime` runs on a thread of its own.
pub fn with_background_loop<T>(runtime: Runtime, body: impl FnOnce(&Handle) -> T) -> T {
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

/// A plain thread blocks on `work` itself, whereas a loop runs it as a task.
pub fn time_from(caller: Caller, home: Runtime, count: u64, work: impl Future<Output = ()> + Send + 'static) -> f64 {
    if caller != Caller::Thread {
        return time_on(home, count, work);
    }
    let start = Instant::now();
    home.handle().block_on(tokio::task::unconstrained(work));
    nanoseconds_per(start, count)
}

/// Times `tasks` tasks on one loop. Each comes from `make_task`, which is told its share of `count`.
pub fn time_tasks<F>(runtime: Runtime, tasks: u64, count: u64, make_task: impl Fn(u64) -> F) -> f64
where
    F: Future<Output = ()> + Send + 'static,
{
    let home = runtime.handle().clone();
    time_tasks_on(runtime, vec![home], tasks, count, make_task)
}

/// The same with tasks that are dealt out to `loops` in turn.
pub fn time_tasks_on<F>(home: Runtime, loops: Vec<Handle>, tasks: u64, count: u64, make_task: impl Fn(u64) -> F) -> f64
where
    F: Future<Output = ()> + Send + 'static,
{
    let each = share(count, tasks);
    let bodies: Vec<F> = (0..tasks).map(|_| make_task(each)).collect();
    time_on(home, tasks * each, async move {
        let running: Vec<_> = bodies.into_iter().zip(loops.iter().cycle()).map(|(body, on)| on.spawn(body)).collect();
        for task in running {
            task.await.unwrap();
        }
    })
}

/// Times tasks that each await `operation(i)`, which gives `i`, for each `i` below their share of `count` in turn.
pub fn time_in_turn<F, O>(runtime: Runtime, tasks: u64, count: u64, operation: O) -> f64
where
    F: Future<Output = u64> + Send,
    O: Fn(u64) -> F + Copy + Send + 'static,
{
    time_tasks(runtime, tasks, count, |times| async move {
        let mut sum = 0;
        for i in 0..times {
            let result = operation(i);
            sum += result.await;
        }
        check_sum(sum, times);
    })
}

/// The volatile read keeps the compiler from folding a whole workload into a formula.
pub fn opaque(value: &u64) -> u64 {
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::read_volatile(value) }
}

pub async fn identity(value: u64) -> u64 {
    opaque(&value)
}

/// A number that only one loop changes, so that a load and a store will do.
#[derive(Default)]
#[repr(align(128))]
pub struct Counter(AtomicU64);

impl Counter {
    /// Never freed, which spares each task a reference count.
    pub fn leaked() -> &'static Self {
        Box::leak(Box::default())
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn add(&self, value: u64) -> u64 {
        let sum = self.get() + value;
        self.0.store(sum, Relaxed);
        sum
    }
}

/// What each of `parts` does of `count` operations.
pub fn share(count: u64, parts: u64) -> u64 {
    (count / parts).max(1)
}

pub fn nanoseconds_per(start: Instant, operations: u64) -> f64 {
    start.elapsed().as_secs_f64() * 1e9 / operations as f64
}

/// Panics unless `sum` is that of the numbers below `count`, so that lost work cannot pass for speed.
pub fn check_sum(sum: u64, count: u64) {
    assert_eq!(sum, count * (count - 1) / 2, "the results do not add up");
}
