#include "input/extra_fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/utf8.hpp"
#include "input/text_maker.hpp"

namespace tokenmill {
namespace {

// A longer value counts as part of a large record.
constexpr size_t kOrdinaryValue = 16 * kKiB;

bool is_container(const FieldValue& value) {
  return value.type == FieldValue::Type::list || value.type == FieldValue::Type::object;
}

KeptValue scalar_value(const FieldValue& value) {
  using enum FieldValue::Type;
  if (value.type == boolean) return {KeptValue::Type::boolean, value.text == "true" ? 1U : 0U};
  if (value.type == integer || value.type == real) return number_value(value.text);
  if (value.type == bytes) return {KeptValue::Type::bytes, 0, value.text};
  return value.type == string ? KeptValue{KeptValue::Type::string, 0, value.text} : KeptValue();
}

const FieldValue* find_unsupported(const FieldValue& value) {
  if (value.type == FieldValue::Type::unsupported) return &value;
  for (const FieldValue& item : value.items) {
    if (const FieldValue* const found = find_unsupported(item)) return found;
  }
  return nullptr;
}

void append_compact_json(const FieldValue& value, std::string& out) {
  if (!is_container(value)) {
    out += scalar_value(value).to_json();
    return;
  }
  const bool is_object = value.type == FieldValue::Type::object;
  out += is_object ? '{' : '[';
  for (const FieldValue& item : value.items) {
    if (&item != value.items.data()) out += ',';
    if (is_object) {
      append_json_string(item.key, JsonEscapes::python, out);
      out += ':';
    }
    append_compact_json(item, out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

KeptValue number_value(std::string_view text) {
  const char* const end = text.data() + text.size();
  int64_t integer = 0;
  if (const auto [stop, error] = std::from_chars(text.data(), end, integer); stop == end) {
    return error == std::errc() ? KeptValue::of_integer(integer)
                                : KeptValue{KeptValue::Type::json, 0, text};
  }
  double real = 0;
  if (std::from_chars(text.data(), end, real).ec != std::errc()) {
    real = std::strtod(std::string(text).c_str(), nullptr);  // It gives zero or infinity.
  }
  return std::isnan(real) ? KeptValue() : KeptValue::of_real(real);
}

ExtraFields::ExtraFields(const ReadOptions& options, const TextMaker& maker)
    : maker_(maker), fields_(options.extra_fields), values_(fields_.size()) {
  for (size_t slot = 0; slot < fields_.size(); ++slot) {
    if (fields_[slot].path == kPathField) continue;
    paths_.push_back(fields_[slot].path);
    slots_.push_back(slot);
  }
  texts_.resize(paths_.size());
}

void ExtraFields::set_file_name(std::string name) {
  file_name_ = std::move(name);
  for (size_t slot = 0; slot < fields_.size(); ++slot) {
    if (fields_[slot].path == kPathField)
      values_[slot] = {{KeptValue::Type::string, 0, file_name_}, true};
  }
}

void ExtraFields::set_schema(std::string_view path, std::string found,
                             const std::function<bool(size_t)>& has) {
  found_ = std::move(found);
  for (size_t field = 0; field < paths_.size(); ++field) {
    if (!fields_[slots_[field]].is_required || has(field)) continue;
    throw Error(
        "{}: no field \"{}\" (found {}); give --where one of these or {}, or leave out the file",
        path, printable(paths_[field]), found_, kPathField);
  }
}

void ExtraFields::begin(Record& record) {
  for (size_t field = 0; field < paths_.size(); ++field) {
    values_[slots_[field]] = {};
    if (texts_[field].capacity() > 2 * kOrdinaryValue) std::string().swap(texts_[field]);
  }
  record.extra = values_;
  record.found_fields = found_;
}

void ExtraFields::store(size_t field, KeptValue value, Record& record) {
  if (value.has_text()) {
    // The copy here, and one in the shard for each side of a pair.
    const size_t size = value.text.size();
    if (size > kOrdinaryValue) maker_.charge(record, 3 * size, size);
    value.text = texts_[field].assign(value.text);
  }
  values_[slots_[field]] = {value, true};
}

void ExtraFields::set(size_t field, const FieldValue& value, Record& record) {
  if (const FieldValue* const unsupported = find_unsupported(value)) {
    return record.reject(
        Drop("wrong_type"),
        fmt::format("field \"{}\" holds {}, which cannot be compared or kept; store it as a number "
                    "or a string",
                    printable(paths_[field]), unsupported->text));
  }
  if (!is_container(value)) return store(field, scalar_value(value), record);
  std::string json;
  append_compact_json(value, json);
  store(field, {KeptValue::Type::json, 0, json}, record);
}

void ExtraFields::set_text(size_t field, std::string_view text, Record& record) {
  store(field, {KeptValue::Type::string, 0, text}, record);
}

void ExtraFields::set_cell(size_t field, std::string_view text, Record& record) {
  set_text(field, text, record);
  values_[slots_[field]].is_cell = true;
}

void ExtraFields::set_found(std::string found, Record& record) {
  found_ = std::move(found);
  record.found_fields = found_;
}

std::optional<TextPattern> with_file_name(const TextPattern& pattern, std::string_view name) {
  const auto count = std::ranges::count(pattern.fields, kPathField);
  if (count == 0 || count == std::ssize(pattern.fields)) return {};
  TextPattern filled{{}, {pattern.between.front()}, {{PatternLiteral()}}};
  for (size_t i = 0; i < pattern.fields.size(); ++i) {
    if (pattern.fields[i] == kPathField) {
      filled.between.back() += name;
    } else {
      filled.fields.push_back(pattern.fields[i]);
      filled.between.emplace_back();
      filled.literals.emplace_back();
    }
    filled.literals.back().push_back({i + 1, filled.between.back().size()});
    filled.between.back() += pattern.between[i + 1];
  }
  return filled;
}

bool uses_file_names(const ReadOptions& options) {
  return std::ranges::count(options.extra_fields, kPathField, &ExtraField::path) > 0 ||
         with_file_name(options.text, "").has_value();
}

}  // namespace tokenmill
