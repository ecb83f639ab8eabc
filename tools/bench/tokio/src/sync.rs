//! Workloads on channels and mutexes.

use std::sync::Arc;

use tokio::sync::{mpsc, Mutex};

use crate::loops::{check_sum, plain_loop, time_on, time_tasks, with_background_loop};

const CAPACITY: usize = 1024;
const LOCKING_TASKS: u64 = 100;

/// Both ends try the immediate call first, which is faster than always awaiting.
async fn produce(values: mpsc::Sender<u64>, count: u64) {
    for i in 0..count {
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

pub fn channel(count: u64) -> f64 {
    let (sender, receiver) = mpsc::channel(CAPACITY);
    time_on(plain_loop(), count, async move {
        tokio::spawn(produce(sender, count));
        consume(receiver, count).await;
    })
}

pub fn channel_across(count: u64) -> f64 {
    let (sender, receiver) = mpsc::channel(CAPACITY);
    with_background_loop(|producer| {
        let producer = producer.clone();
        time_on(plain_loop(), count, async move {
            producer.spawn(produce(sender, count));
            consume(receiver, count).await;
        })
    })
}

pub fn mutex(count: u64) -> f64 {
    let lock = Arc::new(Mutex::new(()));
    time_tasks(LOCKING_TASKS, count, |times| {
        let lock = lock.clone();
        async move {
            for _ in 0..times {
                let _held = lock.lock().await;
                tokio::task::yield_now().await;
            }
        }
    })
}
