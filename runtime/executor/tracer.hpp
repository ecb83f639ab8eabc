#pragma once

#include <gyre/base/clock.hpp>

#include <atomic>

namespace gyre::detail {

class executor;

/// Hears what executors do while a trace is being taken. It may still be called just after it has been switched off.
class tracer {
 public:
  /// The calling thread is about to give `item` to a loop.
  virtual void on_hand_over(const void* item) noexcept = 0;

  /// `loop` has just run `item`, which it began at `start`.
  virtual void on_ran(const executor& loop, const void* item, instant start) noexcept = 0;

 protected:
  ~tracer() = default;
};

/// Null unless a trace is being taken. Release and acquire publish the tracer.
inline constinit std::atomic<tracer*> active_tracer{nullptr};

inline bool is_tracing() noexcept { return active_tracer.load(std::memory_order_relaxed) != nullptr; }

inline void trace_hand_over(const void* item) noexcept {
  if (tracer* listener = active_tracer.load(std::memory_order_acquire)) [[unlikely]] {
    listener->on_hand_over(item);
  }
}

}  // namespace gyre::detail
