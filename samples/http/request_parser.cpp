#include "request_parser.hpp"

#include "syntax.hpp"

#include <algorithm>
#include <utility>

namespace http {
namespace {

constexpr std::string_view protocol = "HTTP/";

request_parser& owner(llhttp_t* parser) { return *static_cast<request_parser*>(parser->data); }

int append(std::string& text, const char* piece, std::size_t size) {
  text.append(piece, size);
  return HPE_OK;
}

}  // namespace

llhttp_settings_t request_parser::callbacks() noexcept {
  llhttp_settings_t on{};
  on.on_message_begin = [](llhttp_t* parser) -> int {
    owner(parser).progress_.started = true;
    return HPE_OK;
  };
  on.on_url = [](llhttp_t* p, const char* at, std::size_t size) { return append(owner(p).request_.target, at, size); };
  on.on_version = [](llhttp_t* p, const char* at, std::size_t /*size*/) { return owner(p).check_protocol(at); };
  on.on_header_field = [](llhttp_t* p, const char* at, std::size_t size) { return append(owner(p).name_, at, size); };
  on.on_header_value = [](llhttp_t* p, const char* at, std::size_t size) { return append(owner(p).value_, at, size); };
  on.on_header_value_complete = [](llhttp_t* parser) { return owner(parser).end_header(); };
  on.on_headers_complete = [](llhttp_t* parser) { return owner(parser).end_head(); };
  on.on_body = [](llhttp_t* parser, const char* at, std::size_t size) { return owner(parser).add_body({at, size}); };
  on.on_message_complete = [](llhttp_t* parser) -> int {
    owner(parser).progress_.complete = true;
    return HPE_PAUSED;
  };
  return on;
}

request_parser::request_parser(std::size_t max_body) noexcept : max_body_(max_body) {
  static const llhttp_settings_t settings = callbacks();
  llhttp_init(&parser_, HTTP_REQUEST, &settings);
  parser_.data = this;
}

std::size_t request_parser::feed(std::string_view bytes) noexcept {
  if (bytes.empty()) return 0;
  if (!progress_.in_body) bytes = bytes.substr(0, max_head - progress_.head_size);
  fed_ = bytes.data();
  const llhttp_errno_t outcome = llhttp_execute(&parser_, bytes.data(), bytes.size());
  if (outcome == HPE_PAUSED) return static_cast<std::size_t>(llhttp_get_error_pos(&parser_) - bytes.data());
  if (!progress_.in_version) {
    note_before_version(bytes.data() + bytes.size());
    progress_.first_line.append(bytes);
  }
  if (outcome != HPE_OK) judge_failure(outcome, bytes);
  if (!progress_.in_body) progress_.head_size += bytes.size();
  if (progress_.head_size == max_head && !progress_.in_version && !request_.target.empty()) refuse(414);
  if (progress_.head_size == max_head || name_.size() + value_.size() > max_head) refuse(431);
  // The framing of a chunked body may be eight times the body, as it is for chunks of one byte, and a head's worth
  // more.
  progress_.size += bytes.size();
  if (progress_.size > 2 * max_head + 8 * request_.body.size()) refuse(413);
  return bytes.size();
}

// llhttp stops at the first byte that no method of its own has, or at the version if the method is one of RTSP's.
// It then repeats that answer, while the rest of the line comes.
void request_parser::judge_failure(llhttp_errno_t outcome, std::string_view bytes) {
  const bool may_be_method = outcome == HPE_INVALID_METHOD || outcome == HPE_INVALID_CONSTANT;
  if (progress_.in_version || !may_be_method) {
    refuse(400);
  } else if (progress_.first_line.size() == bytes.size() || bytes.find('\n') != std::string_view::npos) {
    refuse(judge_request_line(progress_.first_line));
  }
}

void request_parser::next() noexcept {
  llhttp_resume(&parser_);
  progress_ = {};
  request_.target.clear();
  std::string().swap(request_.body);  // An idle connection does not keep the memory.
}

bool request_parser::take_expectation() noexcept {
  return progress_.in_body && std::exchange(progress_.expects_continue, false) && !request_.is_http_1_0;
}

void request_parser::note_before_version(const char* end) {
  std::string& kept = progress_.before_version;
  kept.append(end - std::min(end - fed_, std::ssize(protocol)), end);
  if (kept.size() > protocol.size()) kept.erase(0, kept.size() - protocol.size());
}

// llhttp also takes RTSP and ICE, and does not say which it found. Their names may have come in an earlier piece.
int request_parser::check_protocol(const char* version) {
  if (std::exchange(progress_.in_version, true)) return HPE_OK;
  note_before_version(version);
  return progress_.before_version == protocol ? HPE_OK : refuse(400);
}

int request_parser::end_header() {
  int outcome = name_.empty() ? refuse(400) : HPE_OK;
  if (progress_.in_body) {
    progress_.head_size += name_.size() + value_.size();  // A trailer.
    if (progress_.head_size >= max_head) outcome = refuse(431);
    if (same_word(name_, "connection")) outcome = refuse(400);
  } else if (same_word(name_, "transfer-encoding")) {
    // Unless `chunked` comes last, nothing says where the body ends.
    if (parser_.http_minor == 0 || !same_word(final_coding(value_), "chunked")) outcome = refuse(400);
    if (!same_word(value_, "chunked")) outcome = refuse(501);
  } else if (same_word(name_, "host")) {
    ++progress_.hosts;
    if (!is_host(value_)) outcome = refuse(400);
  } else if (same_word(name_, "expect")) {
    progress_.expects_continue = same_word(value_, "100-continue");
    if (!progress_.expects_continue) outcome = refuse(417);
  }
  name_.clear();
  value_.clear();
  return outcome;
}

int request_parser::end_head() {
  parser_.upgrade = 0;  // An offer of another protocol is declined by ignoring it.
  progress_.in_body = true;
  request_.method = static_cast<llhttp_method_t>(parser_.method);
  request_.is_http_1_0 = parser_.http_minor == 0;
  request_.keep_alive = llhttp_should_keep_alive(&parser_) != 0;
  if (parser_.http_major != 1) return refuse(parser_.http_major == 0 ? 400 : 505);
  if (progress_.hosts > 1 || (progress_.hosts == 0 && !request_.is_http_1_0)) return refuse(400);
  return parser_.content_length > max_body_ ? refuse(413) : HPE_OK;
}

int request_parser::add_body(std::string_view piece) {
  if (piece.size() > max_body_ - request_.body.size()) return refuse(413);
  request_.body.append(piece);
  return HPE_OK;
}

int request_parser::refuse(int status) noexcept {
  if (refusal_ == 0) refusal_ = status;
  return HPE_USER;
}

}  // namespace http
