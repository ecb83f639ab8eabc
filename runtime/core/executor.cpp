#include <gyre/core/executor.hpp>

#include <gyre/core/job.hpp>
#include <gyre/core/log.hpp>
#include <gyre/core/strand.hpp>
#include <gyre/core/thread_context.hpp>
#include "core/admission.hpp"
#include "core/hand_over.hpp"
#include "core/immortal.hpp"
#include "core/inbox.hpp"
#include "core/real_time.hpp"
#include "core/resume.hpp"
#include "core/tracer.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

namespace gyre::detail {
namespace {

/// The most messages that a round reads before the ready queue has its turn.
constexpr std::size_t messages_per_round = 1024;

struct executor_store {
  std::mutex mutex;
  std::size_t made = 0;
  std::vector<executor*> unused;
};

[[gnu::always_inline]] inline void open_message(executor& loop, message& letter) noexcept {
  if (letter.function == nullptr) return letter.item().run(letter.item());
  loop.announce(letter.site);
  try {
    letter.function(letter.bytes.data());
  } catch (...) {
    log_failure("callable submitted", letter.site, std::current_exception());
  }
}

/// A message as work: for the ready queue, or to give back its place in a bounded queue when it starts.
struct envelope : work, pooled {
  envelope(const message& contents, admission* places) noexcept : work(&open), letter(contents), place_in(places) {}

  static void open(work& item) noexcept {
    const std::unique_ptr<envelope> self(static_cast<envelope*>(&item));
    if (self->place_in != nullptr) self->place_in->give_place_back();
    open_message(*this_thread.loop, self->letter);
  }

  message letter;
  admission* place_in;
};

const void* identity_of(const work& item) noexcept {
  if (item.run != &envelope::open) return &item;
  const message& contents = static_cast<const envelope&>(item).letter;
  return contents.function == nullptr ? &contents.item() : nullptr;
}

/// Tells the tracer of one run of work.
class traced_run {
 public:
  traced_run(executor& loop, const work* item) noexcept
      : loop_(loop), item_(item == nullptr ? nullptr : identity_of(*item)) {
    loop.announce({});
  }
  traced_run(traced_run&&) = delete;
  ~traced_run() {
    if (tracer* listener = active_tracer.load(std::memory_order_acquire)) listener->on_ran(loop_, item_, start_);
  }

 private:
  executor& loop_;
  const void* item_;
  instant start_ = real_now();
};

[[gnu::noinline]] void submit_or_destroy(future_state& state, work& item) {
  try {
    state.origin()->submit(item);
  } catch (...) {
    state.release();
    throw;
  }
}

struct plain_run {
  plain_run(executor& /*loop*/, const work* /*item*/) noexcept {}
};

}  // namespace

GYRE_THREAD_LOCAL thread_context this_thread;

executor::executor(std::size_t index)
    : inbox_(std::make_unique<inbox>(index)), admission_(std::make_unique<admission>()) {}

executor::~executor() = default;

std::shared_ptr<executor> executor::acquire(executor_host& host, settings chosen) {
  executor* found = nullptr;
  {
    auto& store = immortal<executor_store>();
    const std::lock_guard lock(store.mutex);
    if (store.unused.empty()) {
      store.unused.reserve(2 * store.made + 1);  // So that recycling cannot fail.
      store.unused.push_back(new executor(store.made++));
    }
    found = store.unused.back();
    store.unused.pop_back();
  }
  std::shared_ptr<executor> made(found, &recycle);
  made->self_ = made;
  made->host_ = &host;
  made->name_ = std::move(chosen.name);
  made->bounded_ = chosen.max_pending != std::numeric_limits<std::size_t>::max();
  made->stopping_ = false;
  made->tasks_run_.set(0);
  made->pushed_.set(0);
  made->popped_.set(0);
  made->pushed_before_news_ = 0;
  made->admission_->reset(*made, chosen.max_pending, chosen.wait_when_full);
  made->inbox_->reset(host);
  return made;
}

void executor::recycle(executor* used) noexcept {
  auto& store = immortal<executor_store>();
  const std::lock_guard lock(store.mutex);
  store.unused.push_back(used);
}

loop_state executor::state() const noexcept { return inbox_->state(); }

bool executor::advance(loop_state next) noexcept {
  if (!inbox_->advance(next)) return false;
  if (next >= loop_state::shutdown) admission_->wake_waiters();
  return true;
}

bool executor::owned_by_this_thread() const noexcept {
  if (this_thread.loop == this) return true;
  for (const executor_host* each = this_thread.first_hosted; each != nullptr; each = each->next_hosted) {
    if (&each->tasks() == this) return true;
  }
  return false;
}

std::uint64_t executor::refusals() const noexcept { return admission_->refusals(); }

void executor::submit(work& item, terms how, const void* frame) {
  if (try_submit(item, frame)) return;
  trace_hand_over(&item);
  submit_slowly(message::carrying(item, frame), how);
}

void executor::submit(packed_function function, std::source_location site, word first, word second, word third) {
  if (!bounded_ && this_thread.loop != this &&
      inbox_->try_send_express({function, site, {first, second, third}}, loop_state::shutdown)) {
    return;
  }
  submit_slowly({function, site, {first, second, third}}, prompt);
}

[[gnu::noinline]] void executor::submit_slowly(const message& letter, terms how) {
  if (state() == loop_state::not_started) host_->start();
  if (!bounded_ || !how.counted) return deliver(letter, how.due);

  auto counted = std::make_unique<envelope>(letter, admission_.get());
  admission_->take_place();
  try {
    deliver(message::carrying(*counted, nullptr), how.due);
  } catch (...) {
    admission_->give_place_back();
    throw;
  }
  std::ignore = counted.release();
}

void executor::deliver(const message& letter, instant due) {
  if (owned_by_this_thread()) {
    if (state() >= loop_state::shutdown) admission_->refuse_after_shutdown();
    push_in_order(letter.function == nullptr ? letter.item() : *new envelope(letter, nullptr));
    if (this_thread.loop != this) inbox_->ring_if_asleep(due);
  } else {
    const auto outcome = inbox_->send(letter, loop_state::shutdown, due);
    if (outcome == inbox::outcome::out_of_memory) throw std::bad_alloc();
    if (outcome == inbox::outcome::refused) admission_->refuse_after_shutdown();
  }
}

void executor::post(work& item, const void* frame) noexcept {
  if (this_thread.loop == this) return push_in_order(item);
  if (!inbox_->try_send_express(message::carrying(item, frame), loop_state::terminated)) post_slowly(item, frame);
}

[[gnu::noinline]] void executor::post_slowly(work& item, const void* frame) noexcept {
  if (!owned_by_this_thread()) {
    send_without_fail(message::carrying(item, frame));
    return;
  }
  push_in_order(item);
  inbox_->ring_if_asleep(prompt.due);
}

bool executor::notify(packed_function function, void* subject) noexcept {
  return send_without_fail(message::about(function, subject));
}

void executor::poke() noexcept {
  notify([](void* /*nothing*/) {}, nullptr);
}

bool executor::send_without_fail(const message& letter) noexcept {
  while (true) {
    const auto outcome = inbox_->send(letter, loop_state::terminated, prompt.due);
    if (outcome != inbox::outcome::out_of_memory) return outcome == inbox::outcome::queued;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // The loop frees chunks as it reads.
  }
}

bool executor::has_work() const noexcept { return !ready_.empty() || inbox_->has_messages(); }

template <class Run>
[[gnu::noinline]] std::size_t executor::run_messages(std::size_t most) noexcept {
  const std::size_t count = std::min(most, inbox_quota_);
  inbox_quota_ -= count;
  inbox& mail = *inbox_;
  for (std::size_t ran = 0; ran < count; ++ran) {
    message* letter = mail.next();
    if (letter == nullptr) {
      inbox_quota_ = 0;
      return ran;
    }
    begin_work();
    const Run running(*this, letter->function == nullptr ? &letter->item() : nullptr);
    open_message(*this, *letter);
  }
  return count;
}

template <class Run>
[[gnu::always_inline]] inline void executor::run_ready(std::size_t count) noexcept {
  ready_.pop_each(count, [this](work& item) __attribute__((always_inline)) {
    popped_.add();
    budget_ = ready_waits_per_run;
    const Run running(*this, &item);
    dispatch(item);
  });
}

template <class Run>
[[gnu::noinline]] std::size_t executor::run_part(std::size_t& quota, std::size_t most) noexcept {
  const std::size_t count = std::min(most, quota);
  quota -= count;
  run_ready<Run>(count);
  return count;
}

// While no message comes, the ready queue has nobody to take turns with.
template <class Run>
[[gnu::noinline]] std::size_t executor::run_until_news(std::size_t most) noexcept {
  std::size_t left = most;
  while (!inbox_->has_news()) {
    const std::size_t count = std::min(left, pushed_.get() - popped_.get());
    if (count == 0) break;
    left -= count;
    run_ready<Run>(count);
  }
  return most - left;
}

// A round is what had come when it began. Whatever it adds waits for the next, so nothing can starve. It has three
// parts, which keeps close to the order of arrival: ready work that is older than the messages, those, and the rest.
void executor::begin_round() noexcept {
  const std::uint64_t popped = popped_.get();
  ready_quota_ = pushed_.get() - popped;
  if (!inbox_->collect(ready_quota_ == 0)) return;
  older_quota_ = std::max(pushed_before_news_, popped) - popped;
  inbox_quota_ = messages_per_round;
  ready_quota_ -= older_quota_;
}

template <class Run>
std::size_t executor::run_rounds(std::size_t most) noexcept {
  std::size_t left = most;
  while (left != 0) {
    if (inbox_quota_ == 0 && ready_quota_ == 0) {
      if (inbox_->is_quiet()) left -= run_until_news<Run>(left);
      if (left == 0) break;
      begin_round();
      if (inbox_quota_ == 0 && ready_quota_ == 0) break;
    }
    if (older_quota_ != 0) left -= run_part<Run>(older_quota_, left);
    if (inbox_quota_ != 0) left -= run_messages<Run>(left);
    if (ready_quota_ != 0) left -= run_part<Run>(ready_quota_, left);
  }
  running_ = nullptr;
  return most - left;
}

std::size_t executor::run(std::size_t most) noexcept {
  return is_tracing() ? run_rounds<traced_run>(most) : run_rounds<plain_run>(most);
}

void executor::cancel_live_strands() noexcept {
  stopping_ = true;
  for (strand& each : residents_) {
    if (!each.shielded()) each.cancel();
  }
  for (const absence& each : absences_) {
    if (!each.line->shielded()) each.line->cancel();
  }
}

void submit_job(future_state& state, work& item) {
  if (!state.origin()->try_submit(item, nullptr)) submit_or_destroy(state, item);
}

}  // namespace gyre::detail
