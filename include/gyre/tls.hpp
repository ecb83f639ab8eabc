// TLS streams. They are part of the library if it was built with the `tls` feature.
#pragma once

#include <gyre/tls/pem.hpp>
#include <gyre/tls/tls_context.hpp>
#include <gyre/tls/tls_error.hpp>
#include <gyre/tls/tls_stream.hpp>
