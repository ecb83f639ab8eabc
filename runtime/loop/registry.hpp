// The process's running loops, for those who watch them from outside.
#pragma once

#include "os/blocking.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace gyre::detail {

class engine;

class loop_registry {
 public:
  struct entry {
    std::shared_ptr<engine> loop;
    std::uint64_t serial;  ///< Never used again.
    unsigned namesakes;    ///< Tells running loops of one name apart: the least number that none of the others has.
  };

  static loop_registry& instance();

  void add(std::shared_ptr<engine> loop);
  void remove(const engine& loop) noexcept;
  [[nodiscard]] std::vector<entry> running();

  /// For a loop that has just become busy.
  void note_activity() noexcept {
    // The loop has taken its activity's lock, which the watcher takes after raising the flag: one sees the other.
    if (watcher_parked_.load(std::memory_order_relaxed)) rouse_watcher();
  }

  // For the one thread that watches for stalls.

  /// Sleeps for `interval`, and then on for as long as no watched loop is busy. Returns early if a loop is added.
  /// False if no watched loop is left, in which case the next to be added starts another watcher.
  bool pause_watching(std::chrono::nanoseconds interval);

 private:
  void rouse_watcher() noexcept;
  [[nodiscard]] bool any_watched(bool and_busy) const noexcept;

  std::mutex mutex_;
  thread_condition changed_;
  std::vector<entry> loops_;
  std::uint64_t added_ = 0;
  std::uint64_t seen_by_watcher_ = 0;
  bool has_watcher_ = false;
  std::atomic<bool> watcher_parked_{false};
};

/// The body of the watcher's thread, in watchdog.cpp.
void watch_for_stalls() noexcept;

}  // namespace gyre::detail
