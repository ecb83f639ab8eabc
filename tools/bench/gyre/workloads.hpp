// Each performs about `count` operations and returns nanoseconds an operation. harness/rows.py defines them.
#pragma once

#include <cstddef>

namespace bench::on_gyre {

double hop(std::size_t count);
double hop_many(std::size_t count);
double yield(std::size_t count);
double spawn_join(std::size_t count);
double execute(std::size_t count);
double timer_churn(std::size_t count);
double schedule(std::size_t count);
double submit(std::size_t count);
double submit_wait(std::size_t count);

double channel(std::size_t count);
double channel_across(std::size_t count);
double mutex(std::size_t count);
double when_all(std::size_t count);
double scope(std::size_t count);
double offload(std::size_t count);

double tls_small(std::size_t count);
double tls_large(std::size_t count);

}  // namespace bench::on_gyre
