#include "task/task_report.hpp"

#include <gyre/base/log.hpp>
#include <gyre/detail/task/strand.hpp>
#include "base/text.hpp"
#include "task/task_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace gyre::detail {
namespace {

constexpr std::size_t max_awaits = 64;
constexpr std::size_t max_depth = 32;

using records = std::vector<const task_record*>;

/// Equal for tasks that are to be folded together.
std::string likeness(const task_record& task) {
  std::string key = task.loop + '\0' + (task.cancelled ? 'c' : ' ');
  const auto add_site = [&](std::source_location site) {
    fmt::format_to(std::back_inserter(key), "{}:{} ", fmt::ptr(site.file_name()), site.line());
  };
  key += without_numbers(task.name) + '\0' + without_numbers(task.waiting_for) + '\0';
  add_site(task.spawned_at);
  std::ranges::for_each(task.awaits, add_site);
  return key;
}

std::vector<records> fold(const records& tasks) {
  std::vector<records> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (const task_record* task : tasks) {
    const auto [place, is_new] = places.try_emplace(likeness(*task), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(task);
  }
  return groups;
}

class report {
 public:
  explicit report(std::span<const task_record> tasks) {
    for (const task_record& task : tasks) children_.try_emplace(task.id);
    records roots;
    for (const task_record& task : tasks) {
      const auto parent = children_.find(task.parent);
      (parent == children_.end() ? roots : parent->second).push_back(&task);
    }
    list(roots, 0);
  }

  std::string text() && { return std::move(text_); }

 private:
  template <class... Args>
  void line(std::size_t depth, fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  void list(const records& tasks, std::size_t depth) {  // NOLINT(misc-no-recursion): ends at `max_depth`
    if (depth == max_depth && !tasks.empty()) return line(depth, "... and deeper children");
    for (const records& group : fold(tasks)) {
      show(group, depth);
      records children;
      for (const task_record* task : group) std::ranges::copy(children_[task->id], std::back_inserter(children));
      list(children, depth + 1);
    }
  }

  void show(const records& group, std::size_t depth) {
    const task_record& task = *group.front();
    const auto all_share = [&](std::string task_record::* field) {
      return std::ranges::all_of(group, [&](const task_record* each) { return each->*field == task.*field; });
    };
    line(depth, "{}task {}{} on loop {}, spawned at {}{}", group.size() == 1 ? "" : fmt::format("{} x ", group.size()),
         in_quotes(task.name), all_share(&task_record::name) ? "" : " or the like", in_quotes(task.loop),
         place_of(task.spawned_at), task.cancelled ? ", cancelled" : "");
    if (task.waiting_for.empty()) {
      line(depth + 1, "running, or ready to");
    } else {
      line(depth + 1, "waiting for {}{}", task.waiting_for,
           all_share(&task_record::waiting_for) ? "" : ", or the like");
    }
    for (const std::source_location site : task.awaits) {
      line(depth + 2, "at {} in {}", place_of(site), task_name(site.function_name()));
    }
    if (task.awaits_cut) line(depth + 2, "... and more callers");
  }

  std::unordered_map<const void*, records> children_;
  std::string text_;
};

}  // namespace

std::vector<task_record> record_tasks(executor& loop) {
  std::vector<task_record> tasks;
  tasks.reserve(strand_table::of(loop).resident_count.get());
  std::unordered_map<const char*, std::string> short_names;
  for (const strand& line : strand_table::of(loop).residents) {
    task_record& task = tasks.emplace_back();
    task.id = &line;
    task.parent = line.parent();
    task.loop = loop.name();
    if (is_own_name(line.name())) {
      task.name = task_name(line.name());
    } else if (line.name() != nullptr) {
      std::string& name = short_names[line.name()];
      if (name.empty()) name = task_name(line.name());
      task.name = name;
    }
    task.spawned_at = line.site();
    const frame* each = line.top();
    for (; each != nullptr && task.awaits.size() < max_awaits; each = each->caller) task.awaits.push_back(each->site);
    task.awaits_cut = each != nullptr;
    task.cancelled = line.cancel_requested();
    if (line.current_wait() != nullptr) task.waiting_for = line.current_wait()->describe();
  }
  return tasks;
}

std::string format_tasks(std::span<const task_record> tasks) { return report(tasks).text(); }

}  // namespace gyre::detail
