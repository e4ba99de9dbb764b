#pragma once

#include <string_view>

#include "input/input_list.hpp"

namespace tokenmill {

[[noreturn]] inline void throw_bad_record(std::string_view place, std::string_view problem) {
  throw Error("{}: {}, or leave out such records with --bad-records skip", place, problem);
}

}  // namespace tokenmill
