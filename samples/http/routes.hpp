#pragma once

#include "request_parser.hpp"
#include "response.hpp"

#include <string>

namespace http {

/// `root` is the folder behind `/files/`, or empty for none.
gyre::task<response> respond(request& asked, const std::string& root);

}  // namespace http
