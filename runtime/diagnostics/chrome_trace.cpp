#include <gyre/base/log.hpp>
#include "diagnostics/escaping.hpp"
#include "diagnostics/recording.hpp"
#include "task/task_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace gyre::detail {
namespace {

std::string title_of(const trace_event& event) {
  if (event.own_name.front() != '\0') return task_name(event.own_name.data());
  if (event.signature != nullptr) return task_name(event.signature);
  return event.site.line() == 0 ? "runtime" : "callable";
}

class json_writer {
 public:
  explicit json_writer(instant origin) noexcept : origin_(origin) {}

  void name_track(std::size_t track, const std::string& name) {
    add(track, R"("ph":"M","name":"thread_name","args":{{"name":{}}})", as_json_string(name));
  }

  void slice(const trace_event& event, const std::string& title) {
    add(event.track, R"("ph":"X","name":{},"ts":{:.3f},"dur":{:.3f},"args":{{"from":{}}})", as_json_string(title),
        microseconds(event.start - origin_), microseconds(event.end - event.start),
        as_json_string(place_of(event.site)));
  }

  void arrow(const trace_event& from, const trace_event& to) {
    ++arrows_;
    add(from.track, R"("ph":"s","cat":"gyre","name":"hand-over","id":{},"ts":{:.3f})", arrows_,
        microseconds(from.start - origin_));
    add(to.track, R"("ph":"f","bp":"e","cat":"gyre","name":"hand-over","id":{},"ts":{:.3f})", arrows_,
        microseconds(to.start - origin_));
  }

  [[nodiscard]] std::string finish() const { return R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n"; }

 private:
  static double microseconds(nanoseconds time) { return std::chrono::duration<double, std::micro>(time).count(); }

  template <class... Args>
  void add(std::size_t track, fmt::format_string<Args...> fields, Args&&... args) {
    fmt::format_to(std::back_inserter(events_), "{}\n{{\"pid\":1,\"tid\":{},{}}}", events_.empty() ? "" : ",",
                   track + 1, fmt::format(fields, std::forward<Args>(args)...));
  }

  instant origin_;
  std::string events_;
  std::size_t arrows_ = 0;
};

}  // namespace

std::string as_chrome_trace(recording taken) {
  std::ranges::sort(taken.events, {}, [](const trace_event& each) { return std::pair(each.start, each.slice); });
  json_writer json(taken.events.empty() ? instant() : taken.events.front().start);
  for (std::size_t track = 0; track < taken.tracks.size(); ++track) json.name_track(track, taken.tracks[track].name);

  std::unordered_map<const void*, const trace_event*> under_way;
  for (const trace_event& event : taken.events) {
    if (event.slice) {
      json.slice(event, title_of(event));
      if (auto sent = under_way.extract(event.item)) json.arrow(*sent.mapped(), event);
    } else {
      // An arrow has to start in a slice, and a plain thread has none.
      if (taken.tracks[event.track].loop == nullptr) json.slice(event, "submit");
      under_way[event.item] = &event;
    }
  }
  return json.finish();
}

}  // namespace gyre::detail
