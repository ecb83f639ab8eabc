//! The workload on timers.

use std::future::Future;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::runtime::Builder;
use tokio::task;
use tokio::time::{sleep, Sleep};

use crate::loops::time_on;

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

pub fn timer_churn(count: u64) -> f64 {
    let runtime = Builder::new_current_thread().enable_time().build().unwrap();
    // A task that has run out of budget would have its timers return early, unarmed.
    time_on(runtime, count, task::unconstrained(Churn::new(count)))
}
