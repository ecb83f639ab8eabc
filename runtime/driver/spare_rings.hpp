// Some milliseconds after a ring is closed, the kernel interrupts the thread that used it, and a system call that the
// thread is in then fails with `EINTR`. So a user's thread keeps its rings until it ends, and its next loop reuses one.
#pragma once

#include "driver/io_driver.hpp"
#include "driver/kernel_ring.hpp"

#include <memory>

namespace gyre::detail {

/// One of this thread's spare rings that suits the settings, or else a new one. Throws: as `kernel_ring` does.
std::unique_ptr<kernel_ring> spare_or_new_ring(const driver_settings& settings);

/// Takes a ring that has nothing in flight.
void keep_as_spare(std::unique_ptr<kernel_ring> ring, const driver_settings& settings) noexcept;

}  // namespace gyre::detail
