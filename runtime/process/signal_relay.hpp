#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>

namespace gyre::detail {

/// Notes some signals, and makes an eventfd readable, from the process's signal handler.
///
/// The handler can take no lock, so relays sit in a list that only grows, and are reused and never freed.
class signal_relay {
 public:
  /// Bit `n - 1` stands for signal `n`.
  using mask = std::uint64_t;

  /// Throws: `std::invalid_argument` for a signal that cannot be caught and awaited.
  static mask mask_of(std::initializer_list<int> signals);

  /// Starts catching.
  static signal_relay& open(mask signals, int event_fd);

  /// Stops. Afterwards no handler is using the eventfd.
  void close() noexcept;

  /// A signal that has come since it was last taken, or 0. They take turns, so that none can keep another out.
  int take() noexcept;

 private:
  static void handle(int signal) noexcept;
  static void hold_for_fork() noexcept;
  static void go_on_after_fork() noexcept;
  static void forget_in_child() noexcept;
  void stop_catching() noexcept;

  std::atomic<mask> wanted_{0};
  std::atomic<mask> caught_{0};
  std::atomic<int> next_bit_{0};
  std::atomic<int> handlers_inside_{0};
  std::atomic<int> event_fd_{-1};
  signal_relay* next_ = nullptr;
  bool in_use_ = false;
};

}  // namespace gyre::detail
