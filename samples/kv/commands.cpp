// Each command checks its arguments on the client's loop, and leaves steps for the shards. The errors are Redis's.

#include "commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace kv {
namespace {

/// A command throws this before it has added anything.
struct bad_command : std::runtime_error {
  using runtime_error::runtime_error;
};

bool is(std::string_view word, std::string_view lower_case) {
  return std::ranges::equal(word, lower_case, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

/// The part of a client's word that an error shows.
std::string_view shown(std::string_view word, std::size_t limit = 128) {
  return word.substr(0, std::min(word.find('\0'), limit));
}

[[noreturn]] void refuse_count(std::string_view name) {
  throw bad_command(fmt::format("wrong number of arguments for '{}' command", name));
}

std::int64_t integer_of(std::string_view word) {
  if (const auto number = parse_integer(word)) return *number;
  throw bad_command(not_an_integer);
}

/// Reads a lifetime of at least `least` ms, whose end as a Unix time in ms fits 64 bits.
std::int64_t lifetime_of(std::string_view word, std::int64_t unit, std::int64_t least, std::string_view name) {
  const auto today = std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  std::int64_t lifetime = 0;
  if (__builtin_mul_overflow(integer_of(word), unit, &lifetime) || lifetime < least ||
      lifetime > (milliseconds::max() - today).count()) {
    throw bad_command(fmt::format("invalid expire time in '{}' command", name));
  }
  return lifetime;
}

// What runs on a shard. A count may come from several of them.

void get_key(shard& owner, step& self, reply& answer) { answer = owner.get(self.key); }
void set_key(shard& owner, step& self, reply& answer) {
  if (!owner.set(self.key, std::move(self.value), milliseconds(self.number), self.when)) answer = blob();
}
void increment_key(shard& owner, step& self, reply& answer) { answer = owner.increment(self.key, self.number); }
void time_key(shard& owner, step& self, reply& answer) { answer = owner.seconds_to_live(self.key); }

void add(reply& total, std::int64_t count) { std::get<std::int64_t>(total) += count; }
void erase_key(shard& owner, step& self, reply& total) { add(total, owner.erase(self.key)); }
void count_key(shard& owner, step& self, reply& total) { add(total, owner.get(self.key) ? 1 : 0); }
void expire_key(shard& owner, step& self, reply& total) {
  add(total, owner.expire(self.key, milliseconds(self.number)));
}
void count_all(shard& owner, step& /*self*/, reply& total) { add(total, owner.size()); }
void erase_all(shard& owner, step& /*self*/, reply& /*answer*/) { owner.clear(); }

// What runs on the client's loop.

/// One reply, and one step for each key.
template <auto Run>
void on_keys(batch& work, words keys) {
  work.add_reply(0);
  for (const std::string_view key : keys) work.add_step(Run, key);
}

void on_key(batch& work, step::action run, std::string_view key, std::int64_t number) {
  work.add_reply(0);
  work.add_step(run, key).number = number;
}

void set(batch& work, words arguments) {
  condition when = condition::always;
  std::int64_t unit = 0;
  std::string_view lifetime;
  for (std::size_t index = 2; index < arguments.size(); ++index) {
    const std::string_view option = arguments[index];
    const bool has_value = index + 1 < arguments.size();
    if (is(option, "nx") && when != condition::if_present) {
      when = condition::if_absent;
    } else if (is(option, "xx") && when != condition::if_absent) {
      when = condition::if_present;
    } else if (has_value && ((is(option, "ex") && unit != 1) || (is(option, "px") && unit != 1000))) {
      unit = is(option, "ex") ? 1000 : 1;
      lifetime = arguments[++index];
    } else {
      throw bad_command("syntax error");
    }
  }
  const std::int64_t life = unit == 0 ? 0 : lifetime_of(lifetime, unit, 1, "set");
  work.add_reply(ok);
  step& part = work.add_step(set_key, arguments[0]);
  part.value = blob(arguments[1]);
  part.number = life;
  part.when = when;
}

void mget(batch& work, words keys) {
  work.add_reply(array_of{keys.size()});
  for (const std::string_view key : keys) on_key(work, get_key, key, 0);
}

void mset(batch& work, words pairs) {
  if (pairs.size() % 2 != 0) refuse_count("mset");
  work.add_reply(ok);
  for (; !pairs.empty(); pairs = pairs.subspan(2)) work.add_step(set_key, pairs[0]).value = blob(pairs[1]);
}

void increment(batch& work, words arguments) {
  on_key(work, increment_key, arguments[0], arguments.size() == 1 ? 1 : integer_of(arguments[1]));
}

void expire(batch& work, words arguments) {
  if (arguments.size() > 2) throw bad_command(fmt::format("Unsupported option {}", shown(arguments[2])));
  on_key(work, expire_key, arguments[0], lifetime_of(arguments[1], 1000, milliseconds::min().count(), "expire"));
}

void dbsize(batch& work, words /*none*/) {
  work.add_reply(0);
  work.add_step_everywhere(count_all);
}

void flushall(batch& work, words mode) {
  const bool known = mode.empty() || (mode.size() == 1 && (is(mode[0], "sync") || is(mode[0], "async")));
  if (!known) throw bad_command("syntax error");
  work.add_reply(ok);
  work.add_step_everywhere(erase_all);
}

void echo(batch& work, words text) {
  if (text.empty()) return work.add_reply(status{"PONG"});
  work.add_reply(blob(text[0]));
}

struct definition {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  void (*add)(batch& work, words arguments);
};

constexpr auto definitions = std::to_array<definition>({
    {"get", 1, 1, on_keys<get_key>},
    {"set", 2, max_words, set},
    {"incr", 1, 1, increment},
    {"incrby", 2, 2, increment},
    {"del", 1, max_words, on_keys<erase_key>},
    {"exists", 1, max_words, on_keys<count_key>},
    {"mget", 1, max_words, mget},
    {"mset", 2, max_words, mset},
    {"expire", 2, max_words, expire},
    {"ttl", 1, 1, on_keys<time_key>},
    {"ping", 0, 1, echo},
    {"echo", 1, 1, echo},
    {"dbsize", 0, 0, dbsize},
    {"flushall", 0, max_words, flushall},
});

error unknown(std::string_view name, words arguments) {
  std::string listed;
  for (const std::string_view word : arguments) {
    if (listed.size() < 128) listed += fmt::format("'{}' ", shown(word, 128 - listed.size()));
  }
  return {fmt::format("unknown command '{}', with args beginning with: {}", shown(name), listed)};
}

}  // namespace

bool add_command(batch& work, words command) {
  if (command.empty()) return true;
  const std::string_view name = command.front();
  const words arguments = command.subspan(1);
  for (const definition& known : definitions) {
    if (!is(name, known.name)) continue;
    try {
      if (arguments.size() < known.least_arguments || arguments.size() > known.most_arguments) refuse_count(known.name);
      known.add(work, arguments);
    } catch (const bad_command& failure) {
      work.add_reply(error{failure.what()});
    }
    return true;
  }
  if (is(name, "quit")) {
    work.add_reply(ok);
    return false;
  }
  work.add_reply(unknown(name, arguments));
  // A web page can make a browser send HTTP here, and the body would be read as inline commands.
  return !is(name, "post") && !is(name, "host:");
}

}  // namespace kv
