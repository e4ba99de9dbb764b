#include "curate/benchmarks/item_reader.hpp"

#include <fmt/ranges.h>

#include <string>

#include "input/field_advice.hpp"
#include "input/formats/detection.hpp"
#include "input/formats/format.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"

namespace tokenmill {

ItemReader::ItemReader(const CurateOptions& options, uint64_t memory)
    : options_(options),
      memory_(memory),
      ngram_words_(ngram_words(options.benchmark_rule)),
      files_(list_inputs(options.benchmarks, options.output.folder, memory)),
      is_field_used_(options.benchmark_fields.size()) {
  reading_.keys_advice = {"an item's text", "--benchmark-field"};
}

bool ItemReader::open_next_file() {
  if (totals_.size() == files_.size()) return false;
  const std::string location(files_.location(totals_.size()));
  totals_.push_back({source_name(files_.path(totals_.size()))});
  input_ = list_inputs({&location, 1}, {}, kMiB);
  // Plain text has no fields, and each of its lines is an item.
  const InputFormat* named = FileHead(input_.path(0), {}).named;
  reading_.keys = named == &kTextFormat ? std::vector<std::string>() : options_.benchmark_fields;
  is_json_ = named == &kJsonFormat;
  has_seen_json_ = has_seen_json_ || is_json_;
  reading_.records = is_json_ ? options_.benchmark_records : "";
  probe_inputs(input_, 0, 1, reading_, memory_);
  input_.lay_out();
  if (input_.total_bytes() == 0) {
    throw Error("the benchmark {} has no items; check the path", totals_.back().file);
  }
  reader_.emplace(input_, reading_, memory_);
  reader_->open({{0, 0}, input_.end_of(0)});
  return true;
}

void ItemReader::close_file() {
  reader_.reset();
  const BenchmarkTotal& total = totals_.back();
  if (total.items == 1 && inner_list_) {
    throw Error(
        "the items of {} seem to be a list inside its one object; give --benchmark-records {}, and "
        "name a field of an item with --benchmark-field",
        total.file, shell_word(*inner_list_));
  }
  if (total.unchecked == total.items) {
    throw Error(
        "the benchmark {} has nothing to match: none of its {} has {} words; check "
        "--benchmark-field, or leave the file out",
        total.file, format_count(total.items, "item"), ngram_words_);
  }
  if (totals_.size() < files_.size()) return;
  if (!options_.benchmark_records.empty() && !has_seen_json_) {
    throw Error(
        "--benchmark-records has no effect, since no benchmark is a .json file; leave it out");
  }
  for (size_t i = 0; i < is_field_used_.size(); ++i) {
    const std::string& field = options_.benchmark_fields[i];
    if (is_field_used_[i] || field == kDefaultField) continue;
    throw Error("no benchmark has the field \"{}\"; check --benchmark-field", field);
  }
}

// A list of choices or of messages is read as one text. A message's role is no part of it.
void ItemReader::add_words(const FieldValue& value, std::vector<uint64_t>& words) const {
  if (value.has_text()) splitter_.append_words(value.text, words);
  for (const FieldValue& inner : value.items) {
    if (inner.key != "role") add_words(inner, words);
  }
}

void ItemReader::add_item(const Record& record, ItemBlock& block) {
  if (record.drop && is_bad_record(*record.drop)) {
    throw Error("{}: {}", describe_origin(input_, record), record.problem);
  }
  // Each character may be a word, in arrays that grow by doubling.
  if (const uint64_t needed = 16 * record.size; needed > memory_) {
    throw MemoryShortage("the item at " + describe_origin(input_, record), needed);
  }
  const size_t passages = block.passages.size();
  const auto add_passage = [&](const FieldValue& value) {
    const size_t first = block.words.size();
    add_words(value, block.words);
    const size_t words = block.words.size() - first;
    if (words < ngram_words_) return block.words.resize(first);
    block.passages.push_back({items_, first, words});
  };
  const bool may_wrap_items = is_json_ && reading_.records.empty() && totals_.back().items == 0;
  inner_list_ =
      may_wrap_items && record.fields != nullptr ? find_record_list(*record.fields) : std::nullopt;
  if (record.fields == nullptr) {
    add_passage({.type = FieldValue::Type::string, .text = record.text});
  } else {
    bool has_field = false;
    for (size_t i = 0; i < is_field_used_.size(); ++i) {
      const FieldValue* value = record.fields->follow(FieldPath(options_.benchmark_fields[i]));
      if (value == nullptr) continue;
      is_field_used_[i] = has_field = true;
      add_passage(*value);
    }
    if (!has_field) {
      throw Error("{}: no field \"{}\" (found {}); name the item's text with --benchmark-field{}",
                  describe_origin(input_, record), fmt::join(options_.benchmark_fields, "\" or \""),
                  list_keys(*record.fields),
                  may_wrap_items ? ", or a list of items with --benchmark-records" : "");
    }
  }
  ++items_;
  ++totals_.back().items;
  if (block.passages.size() == passages) ++totals_.back().unchecked;
}

bool ItemReader::read(ItemBlock& block) {
  constexpr size_t kBlockWords = size_t{128} * 1024;
  block.words.clear();
  block.passages.clear();
  block.starts_file = !reader_;
  if (!reader_ && !open_next_file()) return false;
  while (block.words.size() < kBlockWords) {
    const Record* record = reader_->next();
    if (record == nullptr) {
      close_file();
      break;
    }
    add_item(*record, block);
  }
  return true;
}

}  // namespace tokenmill
