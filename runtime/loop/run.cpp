#include <gyre/loop/run.hpp>

#include <gyre/base/log.hpp>
#include <gyre/detail/base/thread_context.hpp>
#include "loop/engine.hpp"

namespace gyre::detail {
namespace {

class shut_down_at_end final : public observer {
 public:
  explicit shut_down_at_end(engine& loop) noexcept : loop_(loop) {}

 private:
  void on_ended() noexcept override { loop_.life().begin_shutdown(); }

  engine& loop_;
};

}  // namespace

future_state* run_here(const loop_options& options, const unique_function<spawned_strand*(executor&)>& make) {
  if (this_thread.loop != nullptr) {
    throw would_deadlock("gyre::run would stop loop " + in_quotes(this_thread.loop->name()) +
                         ", whose thread this is; use co_await instead");
  }
  const auto loop = engine::make(options);
  const event_loop handle(loop);
  spawned_strand& root = *make(loop->tasks());
  shut_down_at_end watcher(*loop);
  root.observe_undisturbed(watcher);
  try {
    loop->open(engine::home::caller);
  } catch (...) {
    root.release();
    throw;
  }

  const auto pinned = loop->pin();
  loop->tasks().push(root);
  loop->run();
  return &root;
}

}  // namespace gyre::detail
