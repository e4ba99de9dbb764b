#include "input/field_path.hpp"

#include "core/numbers.hpp"

namespace tokenmill {

std::optional<FieldPath::Element> FieldPath::element() const {
  const size_t close = text_.starts_with('[') ? text_.find(']') : std::string_view::npos;
  if (close == std::string_view::npos) return {};
  const std::optional<uint64_t> index = parse_count(text_.substr(1, close - 1));
  const std::optional<FieldPath> rest = after(close + 1);
  if (!index || !rest) return {};
  return Element{*index, *rest};
}

}  // namespace tokenmill
