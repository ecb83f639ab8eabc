// The ways in which a thread waits, other than for its driver or a mutex.
#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

namespace gyre::detail {

using thread_condition = std::condition_variable;

inline void pause_thread(std::chrono::nanoseconds time) noexcept { std::this_thread::sleep_for(time); }
inline void yield_thread() noexcept { std::this_thread::yield(); }

}  // namespace gyre::detail
