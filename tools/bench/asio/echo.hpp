#pragma once

namespace bench {

/// Serves TCP echo from this thread, on a loopback port that it prints, until SIGTERM. Returns the exit status.
int serve_echo();

}  // namespace bench
