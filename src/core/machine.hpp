#pragma once

#include <cstdint>
#include <string>

namespace tokenmill {

std::string host_name();

/// The same for all processes under one running kernel. Empty if it cannot be told.
std::string boot_id();

/// The cores that this process may run on, within its cgroup's quota.
uint64_t usable_cores();

/// A number that no other process draws.
uint64_t random_token();

}  // namespace tokenmill
