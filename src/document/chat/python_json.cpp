#include "document/chat/python_json.hpp"

#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/float_text.hpp"
#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"

namespace tokenmill {
namespace {

std::string python_real(std::string_view text) {
  const double number = std::strtod(std::string(text).c_str(), nullptr);
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return python_float(number);
}

void dump_scalar(const FieldValue& value, std::string& out) {
  using enum FieldValue::Type;
  if (value.type == null) {
    out += "null";
  } else if (value.type == string || (value.type == bytes && is_valid_utf8(value.text))) {
    append_json_string(value.text, JsonEscapes::python, out);
  } else if (value.type == real) {
    out += python_real(value.text);
  } else if (value.has_text()) {
    out += value.text == "-0" ? "0" : value.text;
  } else {
    throw BadRecord(Drop("bad_conversation"),
                    "a tool or a tool call holds a value that JSON cannot express; store it as a "
                    "string");
  }
}

void dump_at(const FieldValue& value, unsigned indent, size_t depth, uint64_t max_bytes,
             std::string& out) {
  if (out.size() > max_bytes) throw MemoryShortage("a tool's JSON", 256 * out.size());
  const bool is_object = value.type == FieldValue::Type::object;
  if (!is_object && value.type != FieldValue::Type::list) return dump_scalar(value, out);
  const auto new_line = [&](size_t level) {
    if (indent > 0) out.append("\n").append(level * indent, ' ');
  };
  out += is_object ? '{' : '[';
  bool is_empty = true;
  for (const FieldValue& item : value.items) {
    if (item.is_padding) continue;
    if (!std::exchange(is_empty, false)) out += indent > 0 ? "," : ", ";
    new_line(depth + 1);
    if (is_object) {
      append_json_string(item.key, JsonEscapes::python, out);
      out += ": ";
    }
    dump_at(item, indent, depth + 1, max_bytes, out);
  }
  if (!is_empty) new_line(depth);
  out += is_object ? '}' : ']';
}

}  // namespace

void dump_as_python(const FieldValue& value, unsigned indent, uint64_t max_bytes,
                    std::string& out) {
  dump_at(value, indent, 0, max_bytes, out);
}

}  // namespace tokenmill
