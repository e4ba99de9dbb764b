#include "input/json/json_field.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <new>
#include <optional>
#include <utility>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "input/field_path.hpp"
#include "input/json/json_number.hpp"
#include "input/json/json_scanner.hpp"
#include "input/json/path_watcher.hpp"

namespace tokenmill {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

/// What is left of the field's path below a value; unset when the value is off the path.
using PathRest = std::optional<FieldPath>;

static_assert(simdjson::SIMDJSON_PADDING <= Window::kPadding);

// Numbers are not parsed, so one of any size passes, as do the words that Python writes.
bool is_scalar(std::string_view token) {
  constexpr std::array<std::string_view, 6> kWords{"null", "true",     "false",
                                                   "NaN",  "Infinity", "-Infinity"};
  if (std::find(kWords.begin(), kWords.end(), token) != kWords.end()) return true;
  const auto in_number = [](char c) {
    return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
  };
  return !token.empty() && std::all_of(token.begin(), token.end(), in_number);
}

bool is_list_of_objects(std::string_view json) {
  return json.front() == '[' && trimmed(json.substr(1)).starts_with('{');
}

std::string_view kind_of(char first) {
  switch (first) {
    case '{':
      return "an object";
    case '[':
      return "a list";
    case '"':
      return "a string";
    case 't':
    case 'f':
      return "a boolean";
    case 'n':
      return "null";
    default:
      return "a number";
  }
}

std::string describe_non_json(std::string_view line) {
  if (line.starts_with("```")) return "a Markdown code fence, not a JSON object";
  if (line.starts_with("//") || line.starts_with("/*") || line.starts_with('#')) {
    return "a comment, not a JSON object";
  }
  return fmt::format("not a JSON object (it starts with \"{}\")",
                     printable(line.substr(0, character_start(line, 20))));
}

std::string_view explain(error_code error, std::string_view json) {
  const std::string_view last = trimmed(json);
  if (error != simdjson::UNCLOSED_STRING && last.ends_with('}') &&
      trimmed(last.substr(0, last.size() - 1)).ends_with(',')) {
    return "it has a trailing comma before its closing bracket";
  }
  switch (error) {
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed, so the record may be cut short";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a raw tab or control character";
    case simdjson::STRING_ERROR:
      return "a string holds a bad escape";
    case simdjson::TRAILING_CONTENT:
      return "more follows the object";
    default:
      return "a bracket, comma, colon or value is missing or misplaced";
  }
}

// Rewrites each escape that is half a surrogate pair as \ufffd, and returns their number.
uint64_t mend_surrogates(std::span<char> token) {
  const auto half_at = [&](size_t at) {
    unsigned unit = 0;
    if (at + 6 <= token.size() && token[at] == '\\' && token[at + 1] == 'u') {
      std::from_chars(&token[at + 2], token.data() + at + 6, unit, 16);
    }
    return unit & 0xFC00U;
  };
  uint64_t mended = 0;
  for (size_t at = 0; at < token.size(); at += token[at] == '\\' ? 2 : 1) {
    if (half_at(at) == 0xD800 && half_at(at + 6) == 0xDC00) {
      at += 6;
    } else if (half_at(at) == 0xD800 || half_at(at) == 0xDC00) {
      std::copy_n("fffd", 4, &token[at + 2]);
      ++mended;
    }
  }
  return mended;
}

}  // namespace

// Visits every value, though only one is wanted: simdjson's own skipping only counts brackets, and
// would pass two records that a crash has run together.
class JsonField::Parser {
 public:
  /// The next walk also looks for these paths.
  void watch(std::span<const std::string> paths) {
    watcher_.start(paths);
    has_walked_ = false;
  }
  /// Null unless the record has since been found to be valid JSON.
  [[nodiscard]] const PathWatcher* watched() const { return has_walked_ ? &watcher_ : nullptr; }

  std::string list_keys_of(std::string_view json) {
    constexpr size_t kEnoughKeys = 20;
    FieldValue keys{FieldValue::Type::object};
    ondemand::document document;
    if (start(json, document) != simdjson::SUCCESS) throw std::bad_alloc();
    if (json.front() != '{') return list_keys(keys);
    for (auto member : document.get_object()) {
      std::string_view& key = keys.items.emplace_back().key;
      if (member.unescaped_key().get(key) != simdjson::SUCCESS) key = "?";
      if (keys.items.size() == kEnoughKeys) break;
    }
    return list_keys(keys);
  }

  /// With `takes_scalars`, a number or a boolean is given as it is written.
  std::optional<std::string_view> value_at(std::string_view json, std::string_view path,
                                           bool takes_scalars, Record& record) {
    found_ = {};
    mended_ = 0;
    letters_ = LetterCase::exact;
    error_code error = parse(json, FieldPath(path));
    if (error == simdjson::SUCCESS && found_.empty()) {
      letters_ = LetterCase::any;
      error = parse(json, FieldPath(path));
    }
    if (error != simdjson::SUCCESS) {
      reject(error, json, record);
    } else if (found_.empty()) {
      record.reject(Drop("missing_field"),
                    fmt::format("no field \"{}\" (found {}); repair it", path, list_keys_of(json)));
    } else if (found_[0] == '"') {
      record.replaced += mended_;
      return text_;
    } else {
      return scalar_text(path, takes_scalars, record);
    }
    return {};
  }

  /// Checks the whole object or list of objects, and mends its half surrogate pairs. False if it is
  /// rejected.
  bool check(std::string_view json, Record& record) {
    if (const error_code error = parse(json, {})) {
      reject(error, json, record);
      return false;
    }
    if (json.find("\\ud") != std::string_view::npos ||
        json.find("\\uD") != std::string_view::npos) {
      record.replaced += mend_surrogates({const_cast<char*>(json.data()), json.size()});
    }
    return true;
  }

 private:
  error_code start(std::string_view json, ondemand::document& document) {
    if (json.size() > parser_.capacity()) {
      // Versions differ in how deep they can go unless they are told.
      const error_code error =
          parser_.allocate(std::max(json.size(), Window::kOrdinaryRecord), kMaxNested + 8);
      if (error != simdjson::SUCCESS) return error;
    }
    return parser_.iterate(json.data(), json.size(), json.size() + Window::kPadding).get(document);
  }

  error_code parse(std::string_view json, PathRest path) {
    ondemand::document document;
    if (const auto error = start(json, document)) return error;
    if (json.front() == '{') {
      ondemand::object object;
      if (const auto error = document.get_object().get(object)) return error;
      if (const auto error = walk_object(object, path, 1, 0)) return error;
    } else if (!path && is_list_of_objects(json)) {
      ondemand::array array;
      if (const auto error = document.get_array().get(array)) return error;
      if (const auto error = walk_array(array, path, 1, 0)) return error;
    } else {
      return simdjson::INCORRECT_TYPE;
    }
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    watcher_.stop();
    has_walked_ = at_end;
    return at_end ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  // `frame` is the watcher's, for the paths that lead into this value.
  error_code walk_object(ondemand::object& object, PathRest rest, size_t depth, size_t frame) {
    const bool is_watched = watcher_.has_paths(frame);
    const size_t inner_frame = watcher_.top();
    for (auto member : object) {
      std::string_view key;
      if (member.error() != simdjson::SUCCESS) return member.error();
      const bool readable =
          (rest || is_watched) && member.unescaped_key().get(key) == simdjson::SUCCESS;
      const PathRest inner = readable && rest ? rest->below(key, letters_) : PathRest();
      ondemand::value value = member.value().value_unsafe();
      if (is_watched && readable) watcher_.enter_member(frame, key, value.raw_json_token());
      if (const auto error = walk(value, inner, depth, inner_frame)) return error;
      if (is_watched) watcher_.leave(inner_frame);
    }
    return simdjson::SUCCESS;
  }

  error_code walk_array(ondemand::array& array, PathRest rest, size_t depth, size_t frame) {
    const std::optional<FieldPath::Element> wanted = rest ? rest->element() : std::nullopt;
    const bool is_watched = watcher_.has_paths(frame);
    const size_t inner_frame = watcher_.top();
    uint64_t index = 0;
    for (auto element : array) {
      if (element.error() != simdjson::SUCCESS) return element.error();
      const PathRest inner = wanted && wanted->index == index ? wanted->rest : PathRest();
      ondemand::value value = element.value_unsafe();
      if (is_watched) watcher_.enter_element(frame, index, value.raw_json_token());
      if (const auto error = walk(value, inner, depth, inner_frame)) return error;
      if (is_watched) watcher_.leave(inner_frame);
      ++index;
    }
    return simdjson::SUCCESS;
  }

  // Of two members with the same key the last counts, as in Python.
  error_code walk(ondemand::value value, PathRest rest, size_t depth, size_t frame) {
    const std::string_view token = value.raw_json_token();
    if (token.empty() || token.size() > UINT32_MAX) return simdjson::TAPE_ERROR;
    const char first = token.front();
    const bool wanted = rest && rest->is_end();
    if (wanted) found_ = token;
    if (first == '"') return wanted ? read_text(value, token) : value.get_raw_json_string().error();
    if (first != '{' && first != '[') {
      return is_scalar(trimmed(token)) ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
    }
    if (depth >= kMaxNested) return simdjson::DEPTH_ERROR;
    if (first == '{') {
      ondemand::object object;
      if (const auto error = value.get_object().get(object)) return error;
      return walk_object(object, rest, depth + 1, frame);
    }
    ondemand::array array;
    if (const auto error = value.get_array().get(array)) return error;
    return walk_array(array, rest, depth + 1, frame);
  }

  // simdjson refuses half a surrogate pair, and is then given the string again, mended.
  error_code read_text(ondemand::value value, std::string_view token) {
    ondemand::raw_json_string raw;
    if (const auto error = value.get_raw_json_string().get(raw)) return error;
    // A text is often copied to a byte past the start of a page. From the start of another, such a
    // copy is several times slower on AMD's processors.
    constexpr size_t kSkew = 256;
    const auto unescape = [&] {
      auto* out = reinterpret_cast<uint8_t*>(unescaped_.data() + kSkew);
      return parser_.unescape(raw, out).get(text_);
    };
    if (const size_t needed = kSkew + token.size() + Window::kPadding; unescaped_.size() < needed) {
      unescaped_.resize(needed);
    }
    if (unescape() == simdjson::SUCCESS) return simdjson::SUCCESS;
    mended_ = mend_surrogates({const_cast<char*>(token.data()), token.size()});
    return unescape();
  }

  static void reject(error_code error, std::string_view json, Record& record) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    const char first = json.front();
    if (error == simdjson::UTF8_ERROR || !is_valid_utf8(json)) {
      record.reject(Drop("invalid_utf8"), "");
    } else if (error == simdjson::DEPTH_ERROR) {
      record.reject(Drop("too_deep"),
                    fmt::format("the record is nested over {} deep; flatten it", kMaxNested));
    } else if ((first == '[' && (error == simdjson::INCORRECT_TYPE || !is_list_of_objects(json))) ||
               first == '"' || is_scalar(trimmed(json))) {
      record.reject(Drop("not_an_object"),
                    fmt::format("the record is {}, not a JSON object; write an object for each",
                                kind_of(first)));
    } else if (first != '{' && first != '[') {
      record.reject(Drop("invalid_json"),
                    fmt::format("the record is {}; repair it", describe_non_json(json)));
    } else {
      record.reject(Drop("invalid_json"),
                    fmt::format("invalid JSON: {}; {}", explain(error, json),
                                error == simdjson::TRAILING_CONTENT
                                    ? "if its records are not lines, give --format json"
                                    : "repair it"));
    }
  }

  std::optional<std::string_view> scalar_text(std::string_view path, bool takes_scalars,
                                              Record& record) const {
    const std::string_view token = trimmed(found_);
    if (token == "null" || token == "NaN") return {};
    const bool is_nested = token[0] == '{' || token[0] == '[';
    if (!is_nested && token != "true" && token != "false" && !is_json_number(token)) {
      record.reject(Drop("invalid_json"),
                    fmt::format("invalid JSON: {} in field \"{}\" is no number; put it in quotes",
                                token.substr(0, 40), path));
    } else if (takes_scalars && !is_nested) {
      return token;
    } else {
      record.reject(Drop("not_a_string"), fmt::format("field \"{}\" is {}, not a string; repair it",
                                                      path, kind_of(token[0])));
    }
    return {};
  }

  ondemand::parser parser_;
  Pages unescaped_{Window::kOrdinaryRecord};
  PathWatcher watcher_;
  bool has_walked_ = false;
  std::string_view found_;  // The first token of the field's value.
  LetterCase letters_ = LetterCase::exact;
  uint64_t mended_ = 0;
  std::string_view text_;
};

JsonField::JsonField(ReadContext& context)
    : context_(context), parser_(std::make_unique<Parser>()) {}

JsonField::~JsonField() = default;

void JsonField::start(const FileHead& file) {
  may_be_text_ = context_.options.keys.empty() && file.head.find("\":") == std::string_view::npos;
}

// The parser checks UTF-8 as it goes, so most records need no pass of their own for that.
void JsonField::extract(std::string_view json, Record& record) {
  const TextPattern& pattern = context_.options.text;
  const auto join = [&](std::string_view utf8) {
    const bool has_extra = context_.extra.is_used();
    if (has_extra) parser_->watch(context_.extra.paths());
    if (context_.options.keys.empty()) {
      context_.maker.join(record, [&](size_t field) {
        return parser_->value_at(utf8, pattern.fields[field], !pattern.is_one_field(), record);
      });
      if (has_extra) take_extra(utf8, record);
    } else if (parser_->check(utf8, record)) {
      if (has_extra) take_extra(utf8, record);  // First, since both use the tree's parser.
      if (!record.drop) take_fields(utf8, record);
    }
  };
  if (!context_.maker.uses_table()) {
    join(json);
    if (!record.drop) return;
    if (may_be_text_ && record.drop == Drop("invalid_json") && json.front() != '{') {
      record.problem += ", or for plain text use --format text";
    }
    if (record.drop != Drop("invalid_utf8")) return;
    record.drop.reset();
  }
  if (const auto decoded = context_.maker.decode(json, record)) join(*decoded);
}

void JsonField::take_extra(std::string_view json, Record& record) {
  const PathWatcher* const watcher = parser_->watched();
  if (watcher == nullptr) return;
  ExtraFields& extra = context_.extra;
  extra.begin(record);
  bool lacks_any = false;
  for (size_t field = 0; field < extra.paths().size(); ++field) {
    const std::string_view token = trimmed(watcher->token(field));
    FieldValue scalar{.text = token};
    if (token.empty()) {
      lacks_any = true;
    } else if (token.front() == '"' && token.find('\\') == std::string_view::npos) {
      extra.set_text(field, token.substr(1, token.size() - 2), record);
    } else if (classify_token(scalar)) {
      extra.set(field, scalar, record);
    } else {
      parse_extra(field, json.substr(static_cast<size_t>(token.data() - json.data())), record);
    }
  }
  if (lacks_any) extra.set_found(parser_->list_keys_of(json), record);
}

// For a list, an object, or a string with escapes, with which `rest` starts.
void JsonField::parse_extra(size_t field, std::string_view rest, Record& record) {
  const std::string_view json = rest.substr(0, JsonScanner().scan(rest));
  const uint64_t values = json.starts_with('"') ? 1 : JsonParser::max_values(json);
  // The value is written out again, to a string that grows by doubling.
  const uint64_t memory =
      (JsonParser::kCopies + 3) * json.size() + FieldTree::kMemoryPerValue * values;
  if (memory > Window::kOrdinaryRecord) context_.maker.charge(record, memory, json.size());
  record.replaced += mend_surrogates({const_cast<char*>(json.data()), json.size()});
  if (const FieldValue* const value = tree_parser_.parse(json)) {
    return context_.extra.set(field, *value, record);
  }
  record.extra = {};
  record.reject(
      Drop("invalid_json"),
      fmt::format("field \"{}\" has a bad escape or number, or is nested over {} deep; repair it",
                  printable(context_.extra.paths()[field]), JsonParser::kMaxDepth));
}

void JsonField::take_fields(std::string_view json, Record& record) {
  record.size = json.size();
  record.values = JsonParser::max_values(json);
  context_.maker.charge_for_tree(record, JsonParser::kCopies);
  record.fields = json.front() == '[' ? tree_parser_.parse_as_member("messages", json)
                                      : tree_parser_.parse(json, context_.options.keys);
  if (record.fields != nullptr) return;
  record.reject(Drop("invalid_json"),
                fmt::format("the conversation has a bad escape or number, or is nested over {} "
                            "deep; repair it",
                            JsonParser::kMaxDepth));
}

void JsonField::shrink() {
  parser_ = std::make_unique<Parser>();
  tree_parser_ = {};
}

}  // namespace tokenmill
