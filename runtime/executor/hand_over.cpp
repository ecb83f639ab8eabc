// How work gets into an executor's queues.

#include "executor/hand_over.hpp"

#include "executor/admission.hpp"
#include "executor/boxed_message.hpp"
#include "os/blocking.hpp"

#include <memory>
#include <tuple>

namespace gyre::detail {
namespace {

work& as_work(const message& sent) {
  return sent.function == nullptr ? sent.item() : *new boxed_message(sent, nullptr);
}

}  // namespace

void executor::submit(work& item, submit_options how, const void* frame) {
  if (try_submit(item, frame)) return;
  trace_hand_over(&item);
  submit_slowly(message::carrying(item, frame), how);
}

void executor::submit(packed_function function, std::source_location site, word first, word second, word third) {
  if (!bounded_ && !is_current() && inbox_->try_send({function, site, {first, second, third}})) return;
  submit_slowly({function, site, {first, second, third}}, prompt);
}

[[gnu::noinline]] void executor::submit_slowly(const message& sent, submit_options how) {
  if (state() == loop_state::not_started) host_->start();
  if (!bounded_ || !how.counted) return deliver(sent, how.due);

  auto counted = std::make_unique<boxed_message>(sent, admission_.get());
  admission_->take_place();
  try {
    deliver(message::carrying(*counted, nullptr), how.due);
  } catch (...) {
    admission_->give_place_back();
    throw;
  }
  std::ignore = counted.release();
}

void executor::deliver(const message& sent, instant due) {
  if (is_current()) {
    if (state() >= loop_state::shutdown) admission_->refuse_after_shutdown();
    take_in_messages();
    return push(as_work(sent));
  }
  const auto outcome = inbox_->send(sent, loop_state::shutdown, due);
  if (outcome == inbox::outcome::out_of_memory) throw std::bad_alloc();
  if (outcome == inbox::outcome::refused) admission_->refuse_after_shutdown();
}

void executor::take_in_messages() {
  has_submitted_ = true;
  message_queue& queue = inbox_->queue();
  for (const std::uint64_t end = queue.pushed(); queue.popped() != end; queue.pop()) {
    push(as_work(inbox_->wait_for_front()));
  }
}

void executor::post(work& item, const void* frame) noexcept {
  if (is_current()) return push(item);
  if (!inbox_->try_send(message::carrying(item, frame))) send_without_fail(message::carrying(item, frame));
}

bool executor::notify(packed_function function, void* subject) noexcept {
  return send_without_fail(message::about(function, subject));
}

void executor::poke() noexcept {
  notify([](void* /*nothing*/) {}, nullptr);
}

bool executor::send_without_fail(const message& sent) noexcept {
  while (true) {
    const auto outcome = inbox_->send(sent, loop_state::terminated, prompt.due);
    if (outcome != inbox::outcome::out_of_memory) return outcome == inbox::outcome::queued;
    pause_thread(std::chrono::milliseconds(1));  // The loop frees chunks as it reads.
  }
}

}  // namespace gyre::detail
