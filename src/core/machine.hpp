#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace tokenmill {

/// The value of the first of these environment variables that is set. Empty if none is.
std::string first_variable(std::initializer_list<const char*> names);

std::string host_name();

/// The same for all processes under one running kernel. Empty if it cannot be told.
std::string boot_id();

/// The cores that this process may run on, within its cgroup's quota.
uint64_t usable_cores();

/// A number that no other process draws.
uint64_t random_token();

}  // namespace tokenmill
