#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/utf8.hpp"

namespace tokenmill {

/// Compact JSON. Unlike `dump`, it keeps a file name that is not UTF-8: see json_string.
inline std::string to_json_text(const nlohmann::ordered_json& json) {
  if (json.is_string()) return printable_json(json_string(json.get_ref<const std::string&>()));
  if (!json.is_structured()) return json.dump();
  std::string text;
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (!text.empty()) text += ',';
    if (json.is_object()) text += json_string(item.key()) + ':';
    text += to_json_text(*item);
  }
  return json.is_object() ? '{' + text + '}' : '[' + text + ']';
}

}  // namespace tokenmill
