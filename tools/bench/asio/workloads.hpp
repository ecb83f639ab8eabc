// Asio's side of the workloads, which harness/rows.py describes. Each returns nanoseconds an operation.

#pragma once

#include <cstddef>

namespace bench {

double tls_small(std::size_t count);
double tls_large(std::size_t count);

}  // namespace bench
