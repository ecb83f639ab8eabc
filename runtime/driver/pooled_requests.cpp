#include "driver/pooled_requests.hpp"

#include <gyre/base/log.hpp>
#include "driver/blocking_pool.hpp"
#include "driver/system_calls.hpp"

#include <cstring>
#include <new>
#include <system_error>

namespace gyre::detail {

pooled_requests::call::call(pooled_requests& from, operation& asked, const io_uring_sqe& description) noexcept
    : owner(from), request(asked) {
  std::memcpy(sqe.data(), &description, sqe.size());
}

void pooled_requests::call::run_blocking() noexcept {
  io_uring_sqe description{};
  std::memcpy(&description, sqe.data(), sqe.size());
  result = call_blocking(description);
}

// Rings under the lock, because the loop may end as soon as it has taken its last call.
void pooled_requests::call::report() noexcept {
  const spin_guard guard(owner.lock_);
  reported = true;
  owner.ended_.push_back(*this);
  const bool is_first = !owner.any_ended_.exchange(true, std::memory_order_relaxed);
  if (is_first && (owner.wants_ring_ || owner.hosted_)) owner.loop_.ring();
}

bool pooled_requests::start(operation& request, const io_uring_sqe& sqe) noexcept {
  try {
    blocking_pool::of(blocking_work::files).submit(calls_.try_emplace(&request, *this, request, sqe).first->second);
    return true;
  } catch (const std::system_error& error) {
    static std::atomic<bool> said{false};
    if (!said.exchange(true)) log(error.what());  // A completion has no room for the cure.
    calls_.erase(&request);
  } catch (const std::bad_alloc&) {
    calls_.erase(&request);
  }
  return false;
}

bool pooled_requests::withdraw(operation& request) noexcept {
  const auto found = calls_.find(&request);
  if (found == calls_.end()) return false;
  {
    // The pool takes a call for waiting if it is linked, and so is one that has ended.
    const spin_guard guard(lock_);
    if (found->second.reported || !blocking_pool::of(blocking_work::files).withdraw(found->second)) return false;
  }
  calls_.erase(found);
  return true;
}

}  // namespace gyre::detail
