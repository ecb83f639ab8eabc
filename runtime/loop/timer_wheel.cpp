#include "loop/timer_wheel.hpp"

#include "base/prefetch.hpp"

#include <algorithm>
#include <bit>

namespace gyre::detail {
namespace {

std::uint64_t ticks(instant time) noexcept { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }

/// A stable merge sort of the first `count` timers of `source` into `sorted`, which is empty.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of `count`
void sort_into(list<timer>& sorted, list<timer>& source, std::size_t count) noexcept {
  if (count == 1) return sorted.push_back(source.pop_front());
  list<timer> left;
  list<timer> right;
  sort_into(left, source, count / 2);
  sort_into(right, source, count - count / 2);
  while (!left.empty() && !right.empty()) {
    sorted.push_back((right.front().deadline < left.front().deadline ? right : left).pop_front());
  }
  sorted.splice(left);
  sorted.splice(right);
}

}  // namespace

void timer_wheel::arm(timer& entry, instant deadline) noexcept {
  entry.deadline = deadline;
  size_.add();
  if (deadline > time_) return place(entry);
  overdue_sorted_ = overdue_.empty() || (overdue_sorted_ && overdue_.back().deadline <= deadline);
  overdue_.push_back(entry);
}

[[gnu::always_inline]] inline void timer_wheel::place(timer& entry) noexcept {
  const auto level = static_cast<unsigned>(63 - std::countl_zero(ticks(entry.deadline) ^ ticks(time_))) / digit_bits;
  const auto digit = (ticks(entry.deadline) >> (level * digit_bits)) % slots_per_level;
  slot& target = slots_[level][digit];
  target.earliest = target.timers.empty() ? entry.deadline : std::min(target.earliest, entry.deadline);
  target.timers.push_back(entry);
  occupied_slots_[level] |= std::uint64_t{1} << digit;
  occupied_levels_ |= 1U << level;
}

timer_wheel::slot* timer_wheel::first_slot() noexcept {
  for (; occupied_levels_ != 0; occupied_levels_ &= occupied_levels_ - 1) {
    const auto level = static_cast<std::size_t>(std::countr_zero(occupied_levels_));
    for (std::uint64_t& occupied = occupied_slots_[level]; occupied != 0; occupied &= occupied - 1) {
      slot& first = slots_[level][static_cast<std::size_t>(std::countr_zero(occupied))];
      if (!first.timers.empty()) return &first;
    }
  }
  return nullptr;
}

instant timer_wheel::next_deadline() noexcept {
  if (!overdue_.empty()) return time_;
  const slot* first = first_slot();
  return first == nullptr ? never : first->earliest;
}

void timer_wheel::expire(instant now) noexcept {
  list<timer> due;
  if (overdue_sorted_) {
    due.splice(overdue_);
  } else if (!overdue_.empty()) {
    std::size_t count = 0;
    for ([[maybe_unused]] const timer& each : overdue_) ++count;
    sort_into(due, overdue_, count);
  }

  slot* first = first_slot();
  for (; first != nullptr && first->earliest <= now; first = first_slot()) {
    time_ = first->earliest;
    first->timers.drain([&](timer& entry) {
      if (entry.deadline == time_) {
        // Whatever owns a timer keeps the rest of itself before it, and is about to run.
        prefetch_for_writing(std::bit_cast<std::uintptr_t>(&entry) - 64);
        due.push_back(entry);
      } else {
        place(entry);
      }
    });
  }
  if (first == nullptr) time_ = std::max(time_, now);

  while (!due.empty()) {
    timer& entry = due.front();
    disarm(entry);
    entry.fire(entry);
  }
}

void timer_wheel::extract(bool (*wanted)(timer&), list<timer>& found) noexcept {
  const auto sift = [&](list<timer>& timers) {
    timers.drain([&](timer& entry) { (wanted(entry) ? found : timers).push_back(entry); });
  };
  sift(overdue_);
  for (auto& level : slots_) {
    for (slot& each : level) sift(each.timers);
  }
}

}  // namespace gyre::detail
