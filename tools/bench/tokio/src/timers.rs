//! Workloads on timers.

use std::future::Future;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::task;
use tokio::time::{sleep, Sleep};

use crate::loops::{time_on, timed_loop, SHORT_WAIT};
use crate::Workload;

pub const WORKLOADS: &[Workload] = &[("timer-churn", timer_churn, 1), ("timer-lateness", timer_lateness, 1)];

/// Arms `count` timers when polled, and cancels them by dropping them. They lie in one vector to spare a box each.
struct Churn {
    count: u64,
    timers: Vec<Sleep>,
}

impl Churn {
    /// Touches the memory now: malloc seldom gives an over-aligned block the pages that the warm-up used.
    fn new(count: u64) -> Self {
        let mut timers = Vec::with_capacity(count as usize);
        timers.spare_capacity_mut().fill_with(MaybeUninit::zeroed);
        Self { count, timers }
    }

    fn arm_and_cancel(&mut self, context: &mut Context) {
        for i in 0..self.count {
            self.timers.push(sleep(Duration::from_millis(10_000 + i * 7919 % 60_000)));
            // SAFETY: the vector never outgrows its capacity, and drops its elements in place.
            let timer = unsafe { Pin::new_unchecked(self.timers.last_mut().unwrap()) };
            assert!(timer.poll(context).is_pending());
        }
        self.timers.clear();
    }
}

// The timers are on the heap, so they stay where they are when this moves.
impl Unpin for Churn {}

impl Future for Churn {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        self.get_mut().arm_and_cancel(context);
        Poll::Ready(())
    }
}

fn timer_churn(count: u64, _: u64) -> f64 {
    // A task that has run out of budget would have its timers return early, unarmed.
    time_on(timed_loop(), count, task::unconstrained(Churn::new(count)))
}

fn timer_lateness(count: u64, _: u64) -> f64 {
    timed_loop().block_on(async {
        let mut late = Vec::new();
        for _ in 0..count {
            let start = Instant::now();
            sleep(SHORT_WAIT).await;
            late.push(start.elapsed() - SHORT_WAIT);
        }
        late.sort();
        late[late.len() / 2].as_secs_f64() * 1e6
    })
}
