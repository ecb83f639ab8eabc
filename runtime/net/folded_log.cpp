#include "net/folded_log.hpp"

#include <gyre/base/log.hpp>
#include <gyre/loop/sleep.hpp>

#include "base/text.hpp"

#include <fmt/format.h>

namespace gyre::detail {
namespace {

constexpr std::chrono::seconds folding_period{5};
constexpr std::size_t most_kinds = 100;

}  // namespace

void folded_log::add(std::string message) {
  std::string kind = without_numbers(message);
  {
    const std::lock_guard lock(mutex_);
    const auto known = kinds_.find(kind);
    if (known != kinds_.end() || kinds_.size() == most_kinds) {
      repeats& folded = known != kinds_.end() ? known->second : others_;
      ++folded.count;
      folded.latest = std::move(message);
      return;
    }
    kinds_.try_emplace(std::move(kind));
  }
  period_began_.set();
  log(message);
}

task<> folded_log::keep_time() {
  while (true) {
    co_await period_began_.wait();
    co_await sleep_for(folding_period);
    period_began_.reset();
    end_period();
  }
}

void folded_log::end_period() noexcept {
  std::unique_lock lock(mutex_);
  const auto kinds = std::exchange(kinds_, {});
  const repeats others = std::exchange(others_, {});
  lock.unlock();
  try {
    for (const auto& [kind, folded] : kinds) {
      if (folded.count != 0) log(fmt::format("{} ({} more times; this was the latest)", folded.latest, folded.count));
    }
    if (others.count != 0)
      log(fmt::format("{} (the latest of {} failures of other kinds)", others.latest, others.count));
  } catch (const std::bad_alloc&) {
    log("there is no memory to say how often a failure was repeated");
  }
}

}  // namespace gyre::detail
