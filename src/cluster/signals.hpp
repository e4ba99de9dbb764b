#pragma once

namespace tokenmill {

bool is_ignored(int signal);

/// From now on SIGTERM, SIGINT, SIGHUP and SIGUSR1 request a stop. If the work has not ended within
/// two seconds of one, the process exits as stopped: that is as safe as any kill.
void stop_on_signals();

/// Leaves the message of such an exit to another rank.
void stop_quietly();

/// The work has ended, so the process may take its time to leave.
void call_off_forced_stop();

/// Ends this process at once when its parent dies. A rank that outlived a killed mpirun would keep
/// the output from the next run.
void die_with_parent();

}  // namespace tokenmill
