#include "input/parquet/columns.hpp"

#include <algorithm>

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

std::string all_paths(const Column& schema) {
  std::string paths;
  for (const Column& top : schema.children) {
    if (paths.size() >= 400) return paths + ", ...";
    paths += (paths.empty() ? "" : ", ") + paths_below(top, top.name);
  }
  return paths;
}

// The scalar that `path` names below `column`, or null. Appends the way there to `steps`.
const Column* find_scalar(const Column& column, FieldPath path, ColumnSteps& steps) {
  if (column.children.empty()) return path.is_end() ? &column : nullptr;
  const auto enter = [&](uint64_t step, const Column& child, FieldPath rest) {
    steps.push_back(step);
    const Column* const found = find_scalar(child, rest, steps);
    if (found == nullptr) steps.pop_back();
    return found;
  };
  if (column.type == FieldValue::Type::list) {
    const std::optional<FieldPath::Element> element = path.element();
    return element ? enter(element->index, column.children[0], element->rest) : nullptr;
  }
  for (size_t number = 0; number < column.children.size(); ++number) {
    const Column& member = column.children[number];
    const std::optional<FieldPath> rest = path.below(member.name, LetterCase::exact);
    if (const Column* found = rest ? enter(number, member, *rest) : nullptr) return found;
  }
  return nullptr;
}

}  // namespace

std::vector<ColumnSteps> find_scalars(const Column& schema, const TextPattern& pattern) {
  using enum FieldValue::Type;
  std::vector<ColumnSteps> scalars;
  for (const std::string& field : pattern.fields) {
    const Column* const column = find_scalar(schema, FieldPath(field), scalars.emplace_back());
    if (column == nullptr) {
      throw std::invalid_argument(fmt::format(
          "no column \"{}\" (found {}); give --field one of these", field, all_paths(schema)));
    }
    if (column->type != string && column->type != bytes &&
        (pattern.is_one_field() || column->type != integer)) {
      throw std::invalid_argument(
          fmt::format("column \"{}\" holds {}, not strings; give --field a column of strings",
                      field, column->type_name));
    }
  }
  return scalars;
}

std::vector<bool> find_top_columns(const Column& schema, std::span<const std::string> paths) {
  std::vector<bool> is_wanted;
  for (const Column& column : schema.children) {
    is_wanted.push_back(std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
      return FieldPath(path).below(column.name, LetterCase::any).has_value();
    }));
  }
  if (std::find(is_wanted.begin(), is_wanted.end(), true) != is_wanted.end()) return is_wanted;
  throw std::invalid_argument(fmt::format(
      "no column of a conversation (found {}); name them with --prompt-field and --response-field",
      all_paths(schema)));
}

}  // namespace tokenmill
