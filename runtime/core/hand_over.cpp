// How work gets into an executor's queues.

#include "core/hand_over.hpp"

#include <gyre/core/job.hpp>
#include "core/admission.hpp"
#include "core/envelope.hpp"

#include <memory>
#include <thread>
#include <tuple>

namespace gyre::detail {
namespace {

[[gnu::noinline]] void submit_or_destroy(future_state& state, work& item) {
  try {
    state.origin()->submit(item);
  } catch (...) {
    state.release();
    throw;
  }
}

}  // namespace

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

void submit_job(future_state& state, work& item) {
  if (!state.origin()->try_submit(item, nullptr)) submit_or_destroy(state, item);
}

}  // namespace gyre::detail
