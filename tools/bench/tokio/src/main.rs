//! Tokio's contestant: `bench-tokio WORKLOAD COUNT` or `bench-tokio echo-server`.
//!
//! harness/rows.py describes the workloads. Each returns nanoseconds an operation.

mod echo;
mod executor;
mod loops;
mod sync;
mod timers;

use std::num::NonZeroU64;
use std::process::ExitCode;

const EXIT_USAGE: u8 = 2;
const EXIT_NO_SUCH_WORKLOAD: u8 = 3;

fn find_workload(name: &str) -> Option<fn(u64) -> f64> {
    Some(match name {
        "hop" => executor::hop,
        "hop-many" => executor::hop_many,
        "yield" => executor::yield_now,
        "spawn-join" => executor::spawn_join,
        "execute" => executor::execute,
        "timer-churn" => timers::timer_churn,
        "when-all" => executor::when_all,
        "scope" => executor::scope,
        "offload" => executor::offload,
        "channel" => sync::channel,
        "channel-across" => sync::channel_across,
        "mutex" => sync::mutex,
        _ => return None,
    })
}

fn usage() -> ExitCode {
    eprintln!("usage: bench-tokio WORKLOAD COUNT, with COUNT above zero, or bench-tokio echo-server");
    ExitCode::from(EXIT_USAGE)
}

fn measure(name: &str, count: u64) -> ExitCode {
    match find_workload(name) {
        Some(workload) => {
            workload(count); // Warms memory.
            println!("{:.3}", workload(count));
            ExitCode::SUCCESS
        }
        None => {
            eprintln!("bench-tokio has no workload named {name}");
            ExitCode::from(EXIT_NO_SUCH_WORKLOAD)
        }
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [command] if command == "echo-server" => {
            if let Err(error) = echo::serve() {
                eprintln!("echo-server: {error}");
            }
            ExitCode::FAILURE
        }
        [name, count] => count.parse::<NonZeroU64>().map_or_else(|_| usage(), |count| measure(name, count.get())),
        _ => usage(),
    }
}
