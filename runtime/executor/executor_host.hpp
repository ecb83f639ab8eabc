#pragma once

namespace gyre::detail {

class executor;

/// What an executor needs from the loop that runs it.
class executor_host {
 public:
  /// Brings the loop out of `not_started`, unless it has left that state. Throws: why it cannot.
  virtual void start() = 0;

  /// Ends the loop's sleep. For any thread.
  virtual void ring() noexcept = 0;

  [[nodiscard]] virtual executor& tasks() const noexcept = 0;

  /// The next of the hosted loops that this loop's thread polls.
  executor_host* next_hosted = nullptr;

 protected:
  ~executor_host() = default;
};

}  // namespace gyre::detail
