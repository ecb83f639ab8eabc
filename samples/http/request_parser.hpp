#pragma once

#include <llhttp.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace http {

struct request {
  llhttp_method_t method = HTTP_GET;
  std::string target;
  std::string body;
  bool keep_alive = false;
  bool is_http_1_0 = false;
};

/// Turns bytes into requests, one at a time, with llhttp.
class request_parser {
 public:
  static constexpr std::size_t max_head = std::size_t{16} << 10;

  explicit request_parser(std::size_t max_body) noexcept;
  request_parser(request_parser&&) = delete;
  ~request_parser() = default;

  /// Gives how many bytes it took, and stops at the end of a request.
  std::size_t feed(std::string_view bytes) noexcept;

  /// Forgets a complete request.
  void next() noexcept;

  [[nodiscard]] request& current() noexcept { return request_; }
  /// One blank line before a request is tolerated. More start its clock, or they could hold the connection for ever.
  [[nodiscard]] bool started() const noexcept { return progress_.started || progress_.head_size > 2; }
  [[nodiscard]] bool complete() const noexcept { return progress_.complete; }

  [[nodiscard]] bool is_head_request() const noexcept {
    return !request_.target.empty() && parser_.method == HTTP_HEAD;
  }

  /// True once for each client that waits for `100 Continue` before it sends its body.
  bool take_expectation() noexcept;

  /// The status to refuse the request with, or 0.
  [[nodiscard]] int refusal() const noexcept { return refusal_; }

 private:
  static llhttp_settings_t callbacks() noexcept;

  void note_before_version(const char* end);
  int check_protocol(const char* version);
  void judge_failure(llhttp_errno_t outcome, std::string_view bytes);
  int end_header();
  int end_head();
  int add_body(std::string_view piece);
  int refuse(int status) noexcept;

  struct progress {
    std::size_t head_size = 0;
    std::size_t size = 0;
    std::string before_version;  // Only the last few bytes.
    std::string first_line;      // What has come of it in earlier pieces, or since llhttp refused it.
    int hosts = 0;
    bool in_version = false;
    bool started = false;
    bool in_body = false;
    bool complete = false;
    bool expects_continue = false;
  };

  llhttp_t parser_{};
  const char* fed_ = nullptr;  // The start of what llhttp is reading.
  std::size_t max_body_;
  request request_;
  progress progress_;
  std::string name_;  // Of the header being read, which may come in pieces.
  std::string value_;
  int refusal_ = 0;
};

}  // namespace http
