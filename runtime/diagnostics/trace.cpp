#include <gyre/diagnostics/trace.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/base/thread_context.hpp>
#include <gyre/detail/executor/executor.hpp>
#include "base/checks.hpp"
#include "base/immortal.hpp"
#include "base/real_time.hpp"
#include "diagnostics/recording.hpp"
#include "executor/tracer.hpp"
#include "os/sys.hpp"
#include "os/unique_fd.hpp"
#include "task/task_names.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace gyre {
namespace detail {
namespace {

/// Keeps the latest events in a ring.
class recorder final : public tracer {
 public:
  void start(std::size_t max_events) {
    recording fresh;
    fresh.events.reserve(max_events);
    const spin_guard guard(lock_);
    std::swap(taken_, fresh);
    limit_ = max_events;
    oldest_ = 0;
    active_tracer.store(this, std::memory_order_release);
  }

  recording stop() {
    const spin_guard guard(lock_);
    if (std::exchange(limit_, 0) == 0) throw_misuse("no trace is being taken; call start_trace first");
    active_tracer.store(nullptr, std::memory_order_relaxed);
    return std::exchange(taken_, {});
  }

 private:
  static constexpr std::size_t max_tracks = 4096;

  void on_hand_over(const void* item) noexcept override {
    trace_event event{};
    event.start = real_now();
    event.end = event.start + nanoseconds(1);
    event.item = item;
    add(event, this_thread.loop);
  }

  void on_ran(const executor& loop, const void* item, instant start) noexcept override {
    trace_event event{start, real_now(), item, loop.running_site(), nullptr, {}, 0, true};
    if (const char* name = loop.running_name(); is_own_name(name)) {
      std::string_view(name).copy(event.own_name.data(), event.own_name.size() - 1);
    } else {
      event.signature = name;
    }
    add(event, &loop);
  }

  void add(trace_event& event, const executor* loop) noexcept {
    static thread_local const int thread = gettid();
    const spin_guard guard(lock_);
    if (limit_ == 0 || !find_track(loop, thread, event.track)) return;
    if (taken_.events.size() < limit_) return taken_.events.push_back(event);
    taken_.events[oldest_] = event;
    oldest_ = (oldest_ + 1) % limit_;
  }

  bool find_track(const executor* loop, int thread, std::uint32_t& found) noexcept {
    auto& tracks = taken_.tracks;
    const auto matches = [&](const trace_track& each) {
      return each.loop == loop && each.thread == thread && (loop == nullptr || each.name == loop->name());
    };
    static thread_local std::uint32_t latest = 0;
    if (latest >= tracks.size() || !matches(tracks[latest])) {
      latest = static_cast<std::uint32_t>(std::ranges::find_if(tracks, matches) - tracks.begin());
    }
    found = latest;
    if (latest < tracks.size()) return true;
    if (tracks.size() == max_tracks) return false;
    try {
      tracks.push_back({loop, thread, loop != nullptr ? loop->name() : fmt::format("thread {}", thread)});
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  spin_lock lock_;
  recording taken_;
  std::size_t limit_ = 0;  ///< Zero while no trace is being taken.
  std::size_t oldest_ = 0;
};

}  // namespace
}  // namespace detail

void start_trace(std::size_t max_events) {
  detail::check_range("max_events", static_cast<long long>(max_events), 1, 100'000'000);
  detail::immortal<detail::recorder>().start(max_events);
}

std::string stop_trace() { return detail::as_chrome_trace(detail::immortal<detail::recorder>().stop()); }

void save_trace(const path_text& path) {
  if (detail::active_tracer.load() == nullptr) std::ignore = stop_trace();  // Throws before the file is emptied.
  auto opened = detail::new_descriptor(sys::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(opened ? fdopen(opened.get(), "w") : nullptr,
                                                             &std::fclose);
  if (const int failure = errno; !file) detail::throw_errno(failure, "open " + path.quoted());
  opened.release();
  const std::string json = stop_trace();
  if (std::fwrite(json.data(), 1, json.size(), file.get()) != json.size() || std::fflush(file.get()) != 0) {
    const int failure = errno;
    detail::throw_errno(failure, "write " + path.quoted());
  }
}

}  // namespace gyre
