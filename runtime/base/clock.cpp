#include <gyre/base/clock.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "base/real_time.hpp"

#include <stdexcept>

namespace gyre {

GYRE_THREAD_LOCAL detail::thread_context detail::this_thread;

loop_clock::time_point loop_clock::now() noexcept {
  const auto* virtual_now = detail::this_thread.virtual_now;
  // The clock only moves while its loops sleep, and waking them orders the move before this.
  return virtual_now != nullptr ? virtual_now->load(std::memory_order_relaxed) : detail::real_now();
}

detail::instant any_deadline::from_steady(std::chrono::nanoseconds then) noexcept {
  if (detail::this_thread.virtual_now == nullptr) return detail::instant(then);
  return from_other(then, detail::real_now().time_since_epoch());
}

detail::instant any_deadline::from_other(std::chrono::nanoseconds then, std::chrono::nanoseconds now) noexcept {
  if (then <= now) return loop_clock::now();
  std::chrono::nanoseconds::rep left = 0;
  if (__builtin_sub_overflow(then.count(), now.count(), &left)) return detail::never;
  return detail::after(loop_clock::now(), std::chrono::nanoseconds(left));
}

void detail::throw_not_a_duration() { throw std::invalid_argument("a duration is NaN; it must be a number"); }

}  // namespace gyre
