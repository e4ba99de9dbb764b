#include "input/columnar/columns.hpp"

#include <algorithm>

#include "input/read_options.hpp"

namespace tokenmill {
namespace {

std::string paths_below(const Column& column, const std::string& path) {
  if (column.children.empty()) return '"' + path + '"';
  if (column.type == FieldValue::Type::list) return paths_below(column.children[0], path + "[0]");
  std::string paths;
  for (const Column& child : column.children) {
    paths += (paths.empty() ? "" : ", ") + paths_below(child, path + "." + child.name);
  }
  return paths;
}

struct ColumnMatch {
  const Column* column = nullptr;
  /// The path goes on inside the column's values: by a key of a map, or into JSON.
  bool is_inside_values = false;
};

// Appends the way to the column to `steps`.
ColumnMatch find_column(const Column& column, FieldPath path, LetterCase letters,
                        ColumnSteps& steps) {
  if (path.is_end()) return {&column};
  const std::optional<FieldPath::Element> element = path.element();
  if (column.type == FieldValue::Type::json || (column.is_map && !element)) return {&column, true};
  const auto enter = [&](uint64_t step, const Column& child, FieldPath rest) {
    steps.push_back(step);
    const ColumnMatch found = find_column(child, rest, letters, steps);
    if (found.column == nullptr) steps.pop_back();
    return found;
  };
  if (column.type == FieldValue::Type::list) {
    return element ? enter(element->index, column.children.at(0), element->rest) : ColumnMatch();
  }
  for (size_t number = 0; number < column.children.size(); ++number) {
    const Column& member = column.children[number];
    const std::optional<FieldPath> rest = path.below(member.name, letters);
    const ColumnMatch found = rest ? enter(number, member, *rest) : ColumnMatch();
    if (found.column != nullptr) return found;
  }
  return {};
}

ColumnMatch find_column(const Column& schema, FieldPath path, ColumnSteps& steps) {
  const ColumnMatch exact = find_column(schema, path, LetterCase::exact, steps);
  return exact.column != nullptr ? exact : find_column(schema, path, LetterCase::any, steps);
}

bool takes_map_entry(const Column& schema, FieldPath path) {
  ColumnSteps steps;
  find_column(schema, path, steps);
  const Column* column = &schema;
  for (const uint64_t step : steps) {
    if (column->is_map) return true;
    column = &column->children.at(column->type == FieldValue::Type::list ? 0 : step);
  }
  return false;
}

void check_has_text(const Column& column, const std::string& field, bool must_be_string) {
  using enum FieldValue::Type;
  const FieldValue::Type type = column.type;
  if (type == string || type == bytes || type == json || type == null) return;
  if (must_be_string) {
    throw std::invalid_argument(
        fmt::format("column \"{}\" holds {}, not strings; give --field a column of strings", field,
                    column.type_name));
  }
  if (type == boolean || type == integer || type == real) return;
  throw std::invalid_argument(
      fmt::format("column \"{}\" holds {}, which has no text; leave it out of --text-pattern, or "
                  "store it as a string",
                  field, column.type_name));
}

}  // namespace

std::optional<std::vector<ColumnSteps>> find_scalars(const Column& schema,
                                                     const TextPattern& pattern) {
  std::vector<ColumnSteps> scalars;
  bool needs_rows = false;
  for (const std::string& field : pattern.fields) {
    const ColumnMatch match = find_column(schema, FieldPath(field), scalars.emplace_back());
    if (match.column == nullptr) {
      throw std::invalid_argument(
          fmt::format("no column \"{}\" (found {}); give {} one of these", field,
                      list_columns(schema), pattern.is_one_field() ? "--field" : "--text-pattern"));
    }
    if (!match.is_inside_values) check_has_text(*match.column, field, pattern.is_one_field());
    needs_rows = needs_rows || match.is_inside_values;
  }
  return needs_rows ? std::nullopt : std::optional(std::move(scalars));
}

std::string list_columns(const Column& schema) {
  std::string paths;
  for (const Column& top : schema.children) {
    if (paths.size() >= 400) return paths + ", ...";
    paths += (paths.empty() ? "" : ", ") + paths_below(top, top.name);
  }
  return paths;
}

ExtraColumn find_extra_column(const Column& schema, FieldPath path) {
  using enum ExtraColumn::Kind;
  ExtraColumn found;
  const ColumnMatch match = find_column(schema, path, found.steps);
  if (match.column == nullptr) return found;
  found.kind = match.column->type <= FieldValue::Type::bytes ? scalar : nested;
  if (match.is_inside_values) found.kind = in_values;
  return found;
}

std::vector<ColumnUse> find_top_columns(const Column& schema, const ReadOptions& options,
                                        std::span<const std::string> extra_paths) {
  std::vector<ColumnUse> uses(schema.children.size(), ColumnUse::unread);
  const auto add = [&](const std::string& text) {
    const FieldPath path(text);
    for (size_t i = 0; i < uses.size(); ++i) {
      if (!path.below(schema.children[i].name, LetterCase::any)) continue;
      uses[i] = std::max(
          uses[i], takes_map_entry(schema, path) ? ColumnUse::read_map_entries : ColumnUse::read);
    }
  };
  std::ranges::for_each(options.keys.empty() ? options.text.fields : options.keys, add);
  const bool has_any = std::ranges::count(uses, ColumnUse::unread) < std::ssize(uses);
  std::ranges::for_each(extra_paths, add);
  if (has_any) return uses;
  throw std::invalid_argument(fmt::format("no column of {} (found {}); name them with {}",
                                          options.keys_advice.purpose, list_columns(schema),
                                          options.keys_advice.flags));
}

}  // namespace tokenmill
