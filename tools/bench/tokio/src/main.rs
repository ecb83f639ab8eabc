//! Tokio's contestant: `bench-tokio WORKLOAD COUNT [SIZE]` or `bench-tokio echo-server`.
//!
//! harness/rows.py describes the workloads. Each returns nanoseconds an operation, unless its row says
//! otherwise.

mod crowd;
mod echo;
mod executor;
mod flow;
mod loops;
mod meters;
mod submit;
mod sync;
mod timers;

use std::num::NonZeroU64;
use std::process::ExitCode;

const EXIT_USAGE: u8 = 2;
const EXIT_NO_SUCH_WORKLOAD: u8 = 3;

/// A name, the function of a count and a size, and the size that it has unless one is given.
type Workload = (&'static str, fn(u64, u64) -> f64, u64);

const WARMED_UP: [&[Workload]; 5] =
    [executor::WORKLOADS, submit::WORKLOADS, flow::WORKLOADS, sync::WORKLOADS, timers::WORKLOADS];

fn usage() -> ExitCode {
    eprintln!("usage: bench-tokio WORKLOAD COUNT [SIZE], with numbers above zero, or bench-tokio echo-server");
    ExitCode::from(EXIT_USAGE)
}

fn measure(name: &str, numbers: &[String]) -> ExitCode {
    let numbers: Result<Vec<u64>, _> = numbers.iter().map(|text| text.parse().map(NonZeroU64::get)).collect();
    let (count, size) = match numbers.as_deref() {
        Ok(&[count]) => (count, None),
        Ok(&[count, size]) => (count, Some(size)),
        _ => return usage(),
    };
    let warmed_up = WARMED_UP.into_iter().flatten().map(|workload| (workload, true));
    let cold = crowd::WORKLOADS.iter().map(|workload| (workload, false));
    match warmed_up.chain(cold).find(|(workload, _)| workload.0 == name) {
        Some((&(_, run, usual_size), warms_up)) => {
            let size = size.unwrap_or(usual_size);
            if warms_up {
                run(count, size);
            }
            println!("{:.3}", run(count, size));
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
        [name, numbers @ ..] => measure(name, numbers),
        _ => usage(),
    }
}
