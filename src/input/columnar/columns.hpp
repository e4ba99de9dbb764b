#pragma once

// Finds the columns of a schema that the options name.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/columnar/arrow_plugin.hpp"
#include "input/field_path.hpp"
#include "input/read_options.hpp"

namespace tokenmill {

struct ReadOptions;

/// The scalar for each field of `pattern`. Unset if a field lies inside a map or a JSON value,
/// where only the whole row can tell. Throws std::invalid_argument for a field that is not there or
/// has no text.
std::optional<std::vector<ColumnSteps>> find_scalars(const Column& schema,
                                                     const TextPattern& pattern);

/// Which top columns are read. Throws std::invalid_argument if the options' keys or text fields
/// lead into none.
std::vector<ColumnUse> find_top_columns(const Column& schema, const ReadOptions& options,
                                        std::span<const std::string> extra_paths);

/// Where a schema has the field of --where or --keep-field.
struct ExtraColumn {
  enum class Kind : uint8_t {
    absent,
    scalar,
    /// A list, an object or JSON.
    nested,
    /// Inside a map or JSON, which only some rows may have.
    in_values,
  };

  Kind kind = Kind::absent;
  ColumnSteps steps;
};
ExtraColumn find_extra_column(const Column& schema, FieldPath path);

/// The paths of a schema's scalars, for a message.
std::string list_columns(const Column& schema);

}  // namespace tokenmill
