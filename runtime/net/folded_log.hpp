#pragma once

#include <gyre/sync/event.hpp>
#include <gyre/task/task.hpp>

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

namespace gyre::detail {

/// Keeps a flood of failures from filling the log, without hiding any.
///
/// The first message of a kind is logged at once. Those that differ from it only in numbers are counted, and the count
/// is logged with the latest of them at the end of the period, or when this is destroyed.
class folded_log {
 public:
  folded_log() = default;
  folded_log(folded_log&&) = delete;
  ~folded_log() { end_period(); }

  /// For any thread.
  void add(std::string message);

  /// Ends the periods, until it is cancelled.
  task<> keep_time();

 private:
  struct repeats {
    std::size_t count = 0;
    std::string latest;
  };

  void end_period() noexcept;

  std::mutex mutex_;
  std::map<std::string, repeats> kinds_;
  repeats others_;  ///< Of the kinds that there was no room for.
  event period_began_;
};

}  // namespace gyre::detail
