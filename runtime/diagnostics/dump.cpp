#include <gyre/diagnostics/dump.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include "base/real_time.hpp"
#include "loop/engine.hpp"
#include "loop/registry.hpp"
#include "os/sys.hpp"
#include "os/threads.hpp"
#include "os/unique_fd.hpp"
#include "process/signal_relay.hpp"
#include "task/task_names.hpp"
#include "task/task_report.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <iterator>

namespace gyre {
namespace detail {
namespace {

constexpr std::chrono::milliseconds patience{200};

/// Asks one loop for its tasks. A stuck loop gets the question long after the asker has gone, so they share it.
class question {
 public:
  static std::shared_ptr<question> put_to(executor& loop) {
    auto asked = std::make_shared<question>();
    asked->self_ = asked;
    if (loop.owned_by_this_thread()) {
      asked->answer_for(loop);
    } else if (!loop.notify(&receive, asked.get())) {
      asked->answer_.set_value({});  // It has terminated.
      asked->self_.reset();
    }
    return asked;
  }

  /// Nothing if the loop has not begun to answer by `deadline`.
  std::optional<std::vector<task_record>> answer(instant deadline) {
    auto tasks = answer_.get_future();
    if (tasks.wait_until(as_steady(deadline)) == std::future_status::timeout && !claimed_.exchange(true)) return {};
    return tasks.get();
  }

 private:
  static void receive(void* address) noexcept { (*static_cast<question**>(address))->answer_for(*executor::current()); }

  void answer_for(executor& loop) noexcept {
    const auto self = std::move(self_);
    if (claimed_.exchange(true)) return;
    try {
      answer_.set_value(record_tasks(loop));
    } catch (...) {
      answer_.set_exception(std::current_exception());
    }
  }

  std::shared_ptr<question> self_;
  std::atomic<bool> claimed_{false};
  std::promise<std::vector<task_record>> answer_;
};

std::string explain_silence(engine& loop) {
  const std::string name = in_quotes(loop.options().name);
  const loop_stats stats = loop.stats();
  const std::string cause =
      loop.is_awake() ? "is held by " + describe_running_work(loop.tasks()) : "is not being polled by its host";
  return fmt::format("loop {} does not answer: it {}; it has {} live and {} queued\n", name, cause, stats.tasks_live,
                     stats.tasks_pending);
}

}  // namespace
}  // namespace detail

std::string dump_tasks() {
  using namespace detail;
  const auto loops = loop_registry::instance().running();
  std::vector<std::shared_ptr<question>> questions;
  questions.reserve(loops.size());
  for (const auto& each : loops) questions.push_back(question::put_to(each.loop->tasks()));

  const instant deadline = real_now() + patience;
  std::vector<task_record> tasks;
  std::string silences;
  for (std::size_t index = 0; index < loops.size(); ++index) {
    if (auto answer = questions[index]->answer(deadline)) {
      std::ranges::move(*answer, std::back_inserter(tasks));
    } else {
      silences += explain_silence(*loops[index].loop);
    }
  }
  return fmt::format("{} task{} on {} loop{}\n{}{}", tasks.size(), tasks.size() == 1 ? "" : "s", loops.size(),
                     loops.size() == 1 ? "" : "s", silences, format_tasks(tasks));
}

void dump_tasks_on_signal(int signal) {
  using namespace detail;
  static std::mutex mutex;
  static signal_relay::mask served = 0;
  const signal_relay::mask wanted = signal_relay::mask_of({signal});
  const std::lock_guard lock(mutex);
  if ((served & wanted) != 0) return;

  unique_fd event = new_descriptor(sys::eventfd(0, EFD_CLOEXEC));
  if (!event) throw_errno(errno, "eventfd for dump_tasks_on_signal");
  start_detached_thread("gyre-dump", runs_code_of::gyre, [fd = event.get()] {
    for (eventfd_t count = 0; sys::eventfd_read(fd, &count) == 0 || errno == EINTR; count = 0) {
      if (count == 0) continue;
      std::string text = dump_tasks();
      text.pop_back();
      log(text);
    }
  });
  signal_relay::open(wanted, event.release());
  served |= wanted;
}

}  // namespace gyre
