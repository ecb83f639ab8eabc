#pragma once

#include <gyre/detail/executor/executor.hpp>
#include <gyre/future/future.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace gyre::detail {

/// Gives out futures that complete when all of some loops have terminated.
class termination {
 public:
  /// Adds a loop, before any future is given out.
  void expect(const executor& loop);

  /// One of the loops has terminated.
  void arrive() noexcept;

  future<> make_future();

 private:
  class state;
  using loop_list = std::vector<std::weak_ptr<executor>>;

  std::shared_ptr<loop_list> loops_ = std::make_shared<loop_list>();
  std::mutex mutex_;
  std::size_t arrived_ = 0;
  std::vector<std::shared_ptr<state>> waiting_;
};

}  // namespace gyre::detail
