#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// JSON as Python reads it: members keep their order, and NaN is a number.
struct JsonValue {
  enum class Type : uint8_t { null, word, string, list, object };

  /// The last member of that name, in any letter case. Null if there is none, or it is null.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;
  /// The same for a path such as "a.b[0]".
  [[nodiscard]] const JsonValue* follow(std::string_view path) const;

  Type type = Type::null;
  std::string_view key;
  /// A string's content, or a number, true or false as it is written.
  std::string_view text;
  std::vector<JsonValue> items;
};

/// Appends what json.dumps(value, ensure_ascii=False, indent=indent or None) gives. Throws
/// MemoryShortage if `out` would grow past `most`.
void dump_as_python(const JsonValue& value, unsigned indent, uint64_t most, std::string& out);

class JsonParser {
 public:
  /// The most that each value of a tree takes.
  static constexpr uint64_t kMemoryPerValue = 3 * sizeof(JsonValue);

  JsonParser();
  JsonParser(JsonParser&& other) noexcept;
  JsonParser& operator=(JsonParser&& other) noexcept;
  ~JsonParser();

  /// The tree lasts until the next call. Null if it is no JSON, or is nested over 32 deep. With
  /// `keys`, the other members of the top object are left out.
  const JsonValue* parse(std::string_view json, std::span<const std::string> keys = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tokenmill
