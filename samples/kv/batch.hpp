#pragma once

#include "reply.hpp"
#include "shard.hpp"

#include <gyre/gyre.hpp>

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kv {

/// One shard for each loop of a group.
struct store {
  explicit store(gyre::loop_group& group) : loops(group), shards(group) {}

  gyre::loop_group& loops;
  gyre::per_loop<shard> shards;
};

/// The part of a command that one shard carries out.
struct step {
  using action = void (*)(shard& owner, step& self, reply& answer);

  step(action what, std::string_view subject, std::size_t reply_place) noexcept
      : run(what), key(subject), reply_index(reply_place) {}

  action run;
  std::string_view key;  ///< Refers to the client's input, which stays where it is until the batch has run.
  std::size_t reply_index;
  blob value;
  std::int64_t number = 0;
  condition when = condition::always;
};

/// The commands that one client has pipelined, sorted by shard, so that they cost one switch for each shard and not two
/// for each command. Each reply has its place from the start, which keeps them in order.
class batch {
 public:
  explicit batch(store& data) : store_(data), steps_(data.shards.size()) {}

  /// Adds the next reply. The steps that are added after it may change it.
  template <class Reply>
  void add_reply(Reply&& answer) {
    replies_.emplace_back(std::forward<Reply>(answer));
  }

  /// Gives a step to the shard that owns its key, for the caller to fill in.
  step& add_step(step::action what, std::string_view key);
  void add_step_everywhere(step::action what);

  /// Visits the shards that have steps. The caller goes on where it was.
  gyre::task<> run();

  [[nodiscard]] std::span<const reply> replies() const noexcept { return replies_; }

  /// Whether it is time to run, so that one client does not keep a shard for long.
  [[nodiscard]] bool full() const noexcept { return replies_.size() + step_count_ >= full_size; }
  void clear();

 private:
  static constexpr std::size_t full_size = 1024;

  step& add_step_to(std::size_t index, step::action what, std::string_view key);

  store& store_;
  std::vector<std::vector<step>> steps_;  ///< For each shard.
  std::size_t step_count_ = 0;
  std::vector<reply> replies_;
};

}  // namespace kv
