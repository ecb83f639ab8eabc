//! What the process has used so far.

use std::os::raw::{c_int, c_long};

extern "C" {
    fn clock() -> c_long;
    fn getpagesize() -> c_int;
}

pub fn cpu_nanoseconds() -> f64 {
    // SAFETY: it has no preconditions. POSIX makes its unit a microsecond.
    unsafe { clock() as f64 * 1e3 }
}

pub fn resident_bytes() -> f64 {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: f64 = sizes.split(' ').nth(1).unwrap().parse().unwrap();
    // SAFETY: it has no preconditions.
    pages * f64::from(unsafe { getpagesize() })
}
