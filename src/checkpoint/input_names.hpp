#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/hash.hpp"
#include "core/position.hpp"
#include "input/formats/format.hpp"
#include "input/input_list.hpp"

// The field `_path` depends on how an input was named, which its origin does not tell. So a job
// that uses the field records the names too.

namespace tokenmill {

/// A shard's array of InputName rows.
inline constexpr const char* kInputNamesArray = "source/names";

struct InputName {
  uint64_t path_hash = 0;
  /// The name is that many bytes at the end of the path.
  uint64_t length = 0;
  uint64_t is_from_folder = 0;
};

inline std::vector<InputName> input_names_in(const InputList& inputs, const Part& part) {
  std::vector<InputName> names;
  for (uint64_t input = part.begin.input; input <= part.end.input && input < inputs.size();
       ++input) {
    names.push_back({hash_bytes(inputs.path(input)), inputs.name(input).size(),
                     inputs.entries()[input].is_from_folder ? 1U : 0U});
  }
  return names;
}

/// For a job's identity.
inline uint64_t hash_of_input_names(const InputList& inputs) {
  Hasher hasher;
  for (uint64_t input = 0; input < inputs.size(); ++input) {
    const bool is_archive = kInputFormats.at(inputs.shape(input).format)->is_archive;
    hasher.add(inputs.name(input));
    hasher.add(is_archive && inputs.entries()[input].is_from_folder ? "::\n" : "\n");
  }
  return hasher.value();
}

}  // namespace tokenmill
