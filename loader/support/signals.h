// Lets a run end in good order when it is interrupted.
#pragma once

namespace gridtest::loader {

/// Catches SIGINT and SIGTERM, and turns SIGPIPE and SIGXFSZ into errors of the write.
void catch_signals();

/// The number of the signal that was caught, or 0.
int interrupting_signal();

/// If a signal was caught, dies of it, so that a calling shell stops too. Else returns `status`.
int pass_on_signal(int status);

} // namespace gridtest::loader
