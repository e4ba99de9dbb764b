#pragma once

#include <cstdint>
#include <string>

namespace tokenmill {

std::string host_name();

/// The same for all processes under one running kernel. Empty if it cannot be told.
std::string boot_id();

/// A number that no other process draws.
uint64_t random_token();

}  // namespace tokenmill
