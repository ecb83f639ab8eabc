#pragma once

#include "reply.hpp"

#include <gyre/gyre.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace kv {

using std::chrono::milliseconds;

enum class condition : std::uint8_t { always, if_absent, if_present };

/// The keys that belong to one loop. Only that loop calls it, so it is plain single-threaded code.
/// It must outlive the loop, whose timers refer to it.
class shard {
 public:
  /// None if there is no such key.
  const blob& get(std::string_view key);

  /// A zero `lifetime` means for ever. False if the condition is not met.
  bool set(std::string_view key, blob value, milliseconds lifetime, condition when);

  /// Gives the new number, or an error. The key keeps its lifetime.
  reply increment(std::string_view key, std::int64_t amount);

  // Both say whether there was such a key.
  bool erase(std::string_view key);
  bool expire(std::string_view key, milliseconds lifetime);

  /// -1 for a key that does not expire, and -2 if there is no such key.
  std::int64_t seconds_to_live(std::string_view key);

  [[nodiscard]] std::int64_t size() const noexcept { return std::ssize(table_); }
  void clear() noexcept { table_.clear(); }

 private:
  struct entry {
    entry() = default;
    entry(entry&&) = delete;
    ~entry() { timer.cancel(); }

    blob value;
    milliseconds deadline{};  ///< On `loop_clock`. It counts only while there is a timer.
    gyre::future<> timer;
  };

  struct key_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  using table = std::unordered_map<std::string, entry, key_hash, std::equal_to<>>;

  table::iterator find(std::string_view key);
  void set_lifetime(table::value_type& item, milliseconds lifetime);

  table table_;
};

}  // namespace kv
