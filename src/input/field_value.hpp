#pragma once

// The typed fields of a record. The Arrow plugin builds these trees too, and it does not link this
// module, so everything that builds a tree is inline.

#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "input/field_path.hpp"

namespace tokenmill {

/// One node of a record's value tree, the same for every input format. Its strings are views into
/// the reader's buffers or into a FieldTree.
struct FieldValue {
  enum class Type : uint8_t {
    null,
    boolean,
    integer,
    real,
    string,
    bytes,
    list,
    object,
    /// A field of the record that nobody asked for. Only its key is known.
    unread,
    /// A value of a type that has no text, such as a duration. `text` names the type.
    unsupported,
    /// JSON text from a typed column. Readers parse it, so a Record never holds this type.
    json,
  };

  /// Whether `text` is the value as a person would read it.
  [[nodiscard]] bool has_text() const { return type >= Type::boolean && type <= Type::string; }

  /// NaN counts as null, since pandas writes it for a missing cell.
  [[nodiscard]] bool is_null() const {
    return type == Type::null || (type == Type::real && text == "NaN");
  }

  /// The member `name` of an object, in any letter case, or null. An exact match wins, and then the
  /// last.
  [[nodiscard]] const FieldValue* member(std::string_view name) const;
  /// The same for a path. A key that matches the whole path wins over a nested one.
  [[nodiscard]] const FieldValue* follow(FieldPath path) const;
  /// As `member` and `follow`, but they take a value that is null for one that is absent.
  [[nodiscard]] const FieldValue* find(std::string_view name) const;
  [[nodiscard]] const FieldValue* find(FieldPath path) const;

  Type type = Type::null;
  /// The name that it has as a member of an object.
  std::string_view key = {};
  /// A string's content in UTF-8, the bytes of a binary value, `true` or `false`, or a number's
  /// digits. Dates and times are strings in ISO 8601. Numbers stay text, so that none is rounded or
  /// overflows.
  std::string_view text = {};
  /// The elements of a list, or the members of an object in their order.
  std::vector<FieldValue> items = {};
  /// A null member of a Parquet struct. All rows share the struct's members, so the record that was
  /// saved most likely had no such key.
  bool is_padding = false;
};

/// The first keys of an object for a message: `"id", "text"`, or `nothing`.
std::string list_keys(const FieldValue& object);

/// A value tree that owns its strings.
class FieldTree {
 public:
  /// The most that one value takes, apart from its strings, while its list grows.
  static constexpr uint64_t kMemoryPerValue = 3 * sizeof(FieldValue);
  /// A tree up to this size is part of a reader's fixed memory.
  static constexpr uint64_t kOrdinaryMemory = uint64_t{1} << 20U;

  /// A copy of `text` that lasts until `clear`.
  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    auto* const copy = static_cast<char*>(strings_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

  /// A deep copy of `value`, whose strings last until `clear`.
  FieldValue keep(const FieldValue& value) {
    FieldValue copy{value.type, keep(value.key), keep(value.text), {}, value.is_padding};
    copy.items.reserve(value.items.size());
    for (const FieldValue& item : value.items) copy.items.push_back(keep(item));
    return copy;
  }

  void clear() {
    root = {};
    strings_.release();
  }

  FieldValue root;

 private:
  std::pmr::monotonic_buffer_resource strings_;
};

}  // namespace tokenmill
