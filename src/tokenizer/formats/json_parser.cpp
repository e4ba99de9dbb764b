#include <simdjson.h>

#include <array>

#include "core/utf8.hpp"
#include "tokenizer/formats/formats.hpp"
#include "tokenizer/formats/json_tree.hpp"

namespace tokenmill {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= kJsonPadding);

class TreeBuilder {
 public:
  explicit TreeBuilder(ModelTables* tables) : tables_(tables) {}

  JsonTree build(ondemand::document& document) {
    JsonTree tree;
    tree.key = "the file";
    read(document.get_value(), tree, 0, false);
    if (document.current_location().error() == simdjson::SUCCESS) {
      throw MalformedFile("more follows the end of its JSON");
    }
    if (merges_deferred_) {
      document.rewind();
      read_merges(document["model"]["merges"]);
    }
    return tree;
  }

 private:
  static constexpr size_t kBatch = 32;
  static constexpr size_t kMaxDepth = 64;
  // Ten times what real files have outside their vocabulary and merges.
  static constexpr size_t kMaxValues = 1'000'000;

  void read(ondemand::value value, JsonTree& tree, size_t depth, bool in_model) {
    using Type = JsonTree::Type;
    if (depth > kMaxDepth || ++values_ > kMaxValues) throw Error("it is too large or too deep");
    switch (value.type().value()) {
      case ondemand::json_type::object:
        tree.type = Type::object;
        if (in_model && tree.key == "vocab") return read_ids(value);
        for (ondemand::field field : value.get_object()) {
          JsonTree& child = tree.children.emplace_back();
          child.key = field.unescaped_key().value();
          read(field.value(), child, depth + 1,
               tables_ != nullptr && depth == 1 && tree.key == "model");
        }
        return;
      case ondemand::json_type::array:
        tree.type = Type::array;
        if (in_model && tree.key == "vocab") return read_scores(value);
        if (tables_ != nullptr && depth == 1 && tree.key == "vocab")
          return read_ranked_bytes(value);
        if (in_model && tree.key == "merges") {
          merges_deferred_ = tables_->vocabulary.size() == 0;
          return merges_deferred_ ? void() : read_merges(value);
        }
        for (ondemand::value item : value.get_array()) {
          tree.children.emplace_back().key = tree.key;
          read(item, tree.children.back(), depth + 1, false);
        }
        return;
      case ondemand::json_type::string:
        tree.type = Type::string;
        tree.text = value.get_string().value();
        return;
      case ondemand::json_type::number:
        tree.type = Type::number;
        tree.text = number_in(value);
        return;
      case ondemand::json_type::boolean:
        tree.type = Type::boolean;
        tree.text = value.get_bool().value() ? "true" : "false";
        return;
      default:
        if (trimmed(value.raw_json_token()) != "null")
          throw MalformedFile("\"{}\" is not JSON", tree.key);
    }
  }

  static std::string_view number_in(ondemand::value value) {
    const std::string_view written = trimmed(value.raw_json_token());
    static_cast<void>(value.get_double().value());
    return written;
  }

  // Here and for the merges, a batch is announced to the vocabulary before it is used. The strings
  // last as long as the document.
  void read_ids(ondemand::value value) {
    Vocabulary& vocabulary = tables_->vocabulary;
    ondemand::object entries = value.get_object();
    vocabulary.reserve(entries.count_fields());
    std::vector<std::pair<std::string_view, uint64_t>> batch;
    const auto add_batch = [&] {
      for (const auto& [token, id] : batch) vocabulary.add(token, id);
      batch.clear();
    };
    for (ondemand::field field : entries) {
      const std::string_view token = field.unescaped_key();
      batch.emplace_back(token, field.value().get_uint64());
      vocabulary.prefetch(token);
      if (batch.size() == kBatch) add_batch();
    }
    add_batch();
  }

  void read_scores(ondemand::value value) {
    for (ondemand::array pair : value.get_array()) {
      size_t count = 0;
      for (ondemand::value item : pair) {
        if (count++ == 0) {
          tables_->vocabulary.add(item.get_string(), tables_->scores.size());
        } else {
          tables_->scores.push_back(read_as_serde(trimmed(item.raw_json_token())));
          tables_->rounded_scores.push_back(item.get_double());
        }
      }
      if (count != 2) throw MalformedFile("an entry of \"vocab\" is not a token and a score");
    }
  }

  // A merge is a list of two tokens, or in older files one string with a space between them.
  void read_merges(ondemand::value value) {
    std::vector<std::array<std::string_view, 2>> batch;
    const auto add_batch = [&] {
      for (const auto& [left, right] : batch) tables_->add_merge(left, right);
      batch.clear();
    };
    for (ondemand::value merge : value.get_array()) {
      std::array<std::string_view, 2> sides;
      size_t count = 0;
      if (merge.type().value() == ondemand::json_type::string) {
        const std::string_view line = merge.get_string();
        if (line.starts_with("#version")) continue;
        sides = {line.substr(0, line.find(' ')), line.substr(line.rfind(' ') + 1)};
        count = sides[0].size() + sides[1].size() + 1 == line.size() ? 2 : 0;
      } else {
        for (ondemand::value side : merge.get_array()) sides[count++ % 2] = side.get_string();
      }
      if (count != 2) {
        add_batch();
        throw MalformedFile("merge {} is not two tokens", tables_->merges.size() + 1);
      }
      for (const std::string_view side : batch.emplace_back(sides))
        tables_->vocabulary.prefetch(side);
      if (batch.size() == kBatch) add_batch();
    }
    add_batch();
  }

  void read_ranked_bytes(ondemand::value value) {
    std::vector<std::string>& tokens = tables_->ranked_bytes;
    for (ondemand::object entry : value.get_array()) {
      if (entry["rank"].get_uint64().value() != tokens.size()) {
        throw MalformedFile("entry {} of \"vocab\" has another rank", tokens.size());
      }
      tokens.push_back(from_base64(entry["token_bytes"].get_string()));
    }
  }

  ModelTables* tables_;
  size_t values_ = 0;
  bool merges_deferred_ = false;  // The merges precede the vocabulary in the file.
};

}  // namespace

JsonTree parse_json_tree(std::string bytes, ModelTables* tables) {
  const size_t start = bytes.size() - skip_bom(bytes).size();
  const size_t size = bytes.size();
  bytes.resize(size + kJsonPadding);
  try {
    ondemand::parser parser;
    ondemand::document document =
        parser.iterate(bytes.data() + start, size - start, bytes.size() - start);
    static_cast<void>(document.get_object().value());  // Checks for the closing brace.
    document.rewind();
    return TreeBuilder(tables).build(document);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR) throw MalformedFile("it is not UTF-8");
    throw MalformedFile("its JSON is broken, or a value has the wrong type");
  }
}

}  // namespace tokenmill
