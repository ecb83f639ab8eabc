#include "tls/resumption.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <limits>

namespace gyre::detail {
namespace {

std::time_t end_of(const X509& certificate) noexcept {
  std::tm end{};
  return ASN1_TIME_to_tm(X509_get0_notAfter(&certificate), &end) == 1 ? timegm(&end) : 0;
}

// A resumed session has no chain, and passes on what its own ticket held.
int note_end_of_chain(SSL* connection, void* /*unused*/) noexcept {
  const STACK_OF(X509)* chain = SSL_get0_verified_chain(connection);
  if (chain == nullptr) return 1;
  std::time_t end = std::numeric_limits<std::time_t>::max();
  for (int index = 0; index < sk_X509_num(chain); ++index) end = std::min(end, end_of(*sk_X509_value(chain, index)));
  return SSL_SESSION_set1_ticket_appdata(SSL_get_session(connection), &end, sizeof end);
}

SSL_TICKET_RETURN judge_ticket(SSL* /*connection*/, SSL_SESSION* session, const unsigned char* /*key_name*/,
                               std::size_t /*key_name_size*/, SSL_TICKET_STATUS status, void* /*unused*/) noexcept {
  if (status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW) return SSL_TICKET_RETURN_IGNORE_RENEW;
  void* noted = nullptr;
  std::size_t size = 0;
  std::time_t end = 0;
  if (SSL_SESSION_get0_ticket_appdata(session, &noted, &size) == 1 && size == sizeof end)
    std::memcpy(&end, noted, size);
  if (SSL_SESSION_get0_peer(session) != nullptr && std::time(nullptr) >= end) return SSL_TICKET_RETURN_IGNORE_RENEW;
  return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

}  // namespace

void end_resumption_with_certificate(SSL_CTX& server) noexcept {
  SSL_CTX_set_session_ticket_cb(&server, note_end_of_chain, judge_ticket, nullptr);
}

}  // namespace gyre::detail
