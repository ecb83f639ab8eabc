#pragma once

#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/driver/blocking_call.hpp>
#include "driver/blocking_pool.hpp"

#include <memory>
#include <tuple>
#include <utility>

namespace gyre::detail {

/// Runs a function that blocks, and does not throw, on a pool. Unlike with `offload`, nobody has to wait for it.
/// Throws: `std::system_error` if the pool has no thread and cannot start one.
inline void call_detached(blocking_work kind, unique_function<void()> function) {
  struct call final : blocking_call {
    void run_blocking() noexcept override { body(); }
    void report() noexcept override { delete this; }

    unique_function<void()> body;
  };
  auto made = std::make_unique<call>();
  made->body = std::move(function);
  blocking_pool::of(kind).submit(*made);
  std::ignore = made.release();
}

}  // namespace gyre::detail
