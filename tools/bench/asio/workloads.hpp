// Asio's side of the workloads, which harness/rows.py describes. Each returns nanoseconds an operation.

#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace bench {

double hop(std::size_t count);
double hop_many(std::size_t count);
double yield(std::size_t count);
double spawn_join(std::size_t count);
double execute(std::size_t count);
double timer_churn(std::size_t count);
double when_all(std::size_t count);
double scope(std::size_t count);
double channel(std::size_t count);
double channel_across(std::size_t count);

/// Throws unless `sum` is that of the numbers below `count`, so that lost work cannot pass for speed.
inline void check_sum(std::uint64_t sum, std::size_t count) {
  if (sum != count * (count - 1) / 2) throw std::runtime_error("the results do not add up");
}

double tls_small(std::size_t count);
double tls_large(std::size_t count);

}  // namespace bench
