// Each performs about `count` operations and returns nanoseconds an operation. harness/rows.py defines them.
#pragma once

#include <cstddef>

namespace bench::on_gyre {

double tls_small(std::size_t count);
double tls_large(std::size_t count);

}  // namespace bench::on_gyre
