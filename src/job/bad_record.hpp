#pragma once

#include "tokenmill/core/error.hpp"
#include "tokenmill/input/input_list.hpp"
#include "tokenmill/input/record.hpp"

namespace tokenmill {

[[noreturn]] inline void throw_bad_record(const InputList& inputs, const Record& record) {
  throw Error("{}: {}, or leave out such records with --bad-records skip",
              inputs.describe(record.position), record.problem);
}

}  // namespace tokenmill
