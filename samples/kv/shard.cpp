#include "shard.hpp"

#include "resp.hpp"

#include <utility>

namespace kv {
namespace {

using namespace std::chrono_literals;

const blob no_value;

milliseconds now() { return std::chrono::floor<milliseconds>(gyre::loop_clock::now().time_since_epoch()); }

}  // namespace

const blob& shard::get(std::string_view key) {
  const auto found = find(key);
  return found == table_.end() ? no_value : found->second.value;
}

bool shard::set(std::string_view key, blob value, milliseconds lifetime, condition when) {
  auto found = find(key);
  if (when == (found == table_.end() ? condition::if_present : condition::if_absent)) return false;
  if (found == table_.end()) found = table_.try_emplace(std::string(key)).first;
  found->second.value = std::move(value);
  set_lifetime(*found, lifetime);
  return true;
}

reply shard::increment(std::string_view key, std::int64_t amount) {
  auto found = find(key);
  auto number = found == table_.end() ? 0 : parse_integer(*found->second.value);
  if (!number) return error{not_an_integer};
  if (__builtin_add_overflow(*number, amount, &*number)) return error{"increment or decrement would overflow"};
  if (found == table_.end()) found = table_.try_emplace(std::string(key)).first;
  found->second.value = blob(std::to_string(*number));
  return *number;
}

bool shard::erase(std::string_view key) {
  const auto found = find(key);
  if (found == table_.end()) return false;
  table_.erase(found);
  return true;
}

bool shard::expire(std::string_view key, milliseconds lifetime) {
  if (lifetime <= 0ms) return erase(key);
  const auto found = find(key);
  if (found == table_.end()) return false;
  set_lifetime(*found, lifetime);
  return true;
}

std::int64_t shard::seconds_to_live(std::string_view key) {
  const auto found = find(key);
  if (found == table_.end()) return -2;
  if (!found->second.timer.valid()) return -1;
  return (found->second.deadline - now() + 500ms) / 1s;
}

// The timer frees the memory. This check hides a key whose timer is due, or was cancelled by a shutdown.
shard::table::iterator shard::find(std::string_view key) {
  const auto found = table_.find(key);
  if (found == table_.end() || !found->second.timer.valid() || now() <= found->second.deadline) return found;
  table_.erase(found);
  return table_.end();
}

// Arming and cancelling take constant time on the wheel, so every key can have a timer of its own.
void shard::set_lifetime(table::value_type& item, milliseconds lifetime) {
  std::exchange(item.second.timer, {}).cancel();
  if (lifetime == 0ms) return;
  item.second.deadline = now() + lifetime;
  item.second.timer = gyre::this_loop().schedule(lifetime, [this, &key = item.first] { erase(key); });
}

}  // namespace kv
