#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/utf8.hpp"
#include "document/chat/chat_document_builder.hpp"
#include "document/streaming_sink.hpp"
#include "input/record_reader.hpp"
#include "pipeline/corpus_sample.hpp"
#include "pipeline/source_totals.hpp"

namespace tokenmill {

/// Finds out what one record at a time would become.
class RecordMeter final : private StreamingSink {
 public:
  RecordMeter(const Pass& pass, Compression compression, Encoder& encoder, CorpusSample& sample)
      : StreamingSink(pass.model.tokenizer->vocab_size()),
        inputs_(pass.corpus.inputs),
        model_(pass.model),
        memory_(pass.memory.budget(), *model_.tokenizer),
        is_compressed_(compression != Compression::none),
        sample_(sample),
        source_of_(assign_sources(inputs_, sample.sources)),
        builder_(make_document_builder(model_.rules, *model_.tokenizer, encoder,
                                       pass.memory.shares().records, *this)) {}

  /// Encodes a record, and notes in the sample what is seen of it.
  void measure(const Record& record) {
    constexpr size_t kProblemsKept = 3;
    const std::string_view path = inputs_.path(record.position.input);
    own_ = {};
    text_ = {};
    Tally tally;
    try {
      const auto [drop, problem] = builder_->build(record, path, tally);
      if (drop && !is_bad_record(*drop)) note_dropped(record, *drop, problem);
      if (tally.bad_records() > 0 && sample_.problems.size() < kProblemsKept) {
        sample_.problems.push_back(
            fmt::format("{}: {}", describe_origin(inputs_, record), problem));
      }
    } catch (const MemoryShortage& shortage) {
      memory_.refuse(shortage, describe_origin(inputs_, record) + ": ");
    } catch (const WrongTemplate& error) {
      throw Error("{}: {}", describe_origin(inputs_, record), error.what());
    }
    own_.records = 1;
    own_.sources[source_of_[record.position.input]] = {
        own_.tokens, static_cast<double>(text_.bytes), static_cast<double>(text_.tokens)};
    own_.bad_records = static_cast<double>(tally.bad_records());
    own_.dropped_records = static_cast<double>(tally.records_dropped());
    sample_.seen += tally;
    sample_.record_memory = std::max(
        sample_.record_memory, record.memory + model_.tokenizer->memory_to_encode(record.size));
    if (sample_.example_length > 0 && sample_.example.origin.path.empty()) {
      const RecordOrigin origin(inputs_, record);
      sample_.example.origin = {std::string(origin.path), origin.position.offset};
    }
  }

  /// Of the last record.
  [[nodiscard]] const Yield& yield() const { return own_; }

  /// Call it once, after the last record.
  void find_compression() {
    for (Compressor* compressor : {&ids_, &masks_}) compressor->compress();
    sample_.stored_per_token =
        static_cast<double>(id_bytes()) * ids_.ratio() + (model_.rules.chat ? masks_.ratio() : 0);
  }

 private:
  // Compresses what it is given, a chunk at a time.
  struct Compressor {
    void add(std::string_view bytes) {
      held += bytes;
      if (held.size() >= 64 * kKiB * width) compress();
    }

    // A chunk that is far from full is mostly padding.
    void compress() {
      if (held.empty() || (given > 0 && held.size() < 64 * kKiB * width)) return;
      held.resize(std::min<size_t>(held.size(), 64 * kKiB * width));
      given += held.size();
      stored += compressed_size(held, width);
      held.clear();
    }

    [[nodiscard]] double ratio() const {
      return given == 0 ? 1 : static_cast<double>(stored) / static_cast<double>(given);
    }

    size_t width;
    std::string held{};
    uint64_t given = 0;
    uint64_t stored = 0;
  };

  void note_dropped(const Record& record, Drop drop, std::string_view detail) {
    constexpr size_t kTextKept = 200;
    const DropRule rule{drop.index(), std::string(drop == Drop("where") ? detail : "")};
    own_.drops[rule] = 1;
    DropExamples& found = sample_.drop_examples[rule];
    if (++found.seen > DropExamples::kMaxKept) return;
    const auto start_of = [](std::string_view text) {
      return text.substr(0, character_start(text, kTextKept));
    };
    found.examples.push_back(
        {describe_origin(inputs_, record), std::string(start_of(record.text)), ""});
    if (rule.condition.empty()) return;
    const std::vector<ExtraField> fields = model_.rules.selection.extra_fields();
    const auto field =
        std::ranges::find(fields, Condition(rule.condition).field(), &ExtraField::path);
    KeptValue value = record.extra[static_cast<size_t>(field - fields.begin())].value;
    value.text = start_of(value.text);
    found.examples.back().value = value.to_json();
  }

  void set_fields(std::span<const KeptValue> values) override {
    field_bytes_ = 0;
    for (const KeptValue& value : values) field_bytes_ += 1 + sizeof(uint64_t) + value.text.size();
  }

  void note_text(uint64_t bytes, uint64_t tokens) override { text_ = {bytes, tokens}; }

  void add_text(std::string_view ids) override {
    constexpr size_t kTextShown = 200;
    take_ids(ids, kTextShown);
  }

  void end_text() override {
    if (sample_.example_length == 0) sample_.example_length = length_;
    own_.side_bytes += static_cast<double>(field_bytes_);
    own_.add_document(std::exchange(length_, 0));
  }

  void add_masked(const MaskedDocument& document) override {
    constexpr size_t kChatShown = 4096;
    take_ids(document.ids, kChatShown);
    if (is_compressed_) masks_.add(document.mask);
    if (sample_.example_length == 0) {
      const std::string_view mask = document.mask.substr(0, kChatShown);
      sample_.example.mask.assign(mask.begin(), mask.end());
      sample_.example.media.assign(document.media.begin(), document.media.end());
    }
    for (const Media& file : document.media) {
      own_.side_bytes += static_cast<double>(file.path.size() + sizeof(file.grid) + 1);
    }
    end_text();
  }

  void take_ids(std::string_view ids, size_t shown) {
    length_ += ids.size() / id_bytes();
    if (is_compressed_) ids_.add(ids);
    std::vector<TokenId>& example = sample_.example.ids;
    for (; sample_.example_length == 0 && !ids.empty() && example.size() < shown;
         ids.remove_prefix(id_bytes())) {
      std::memcpy(&example.emplace_back(), ids.data(), id_bytes());
    }
  }

  const InputList& inputs_;
  const Model& model_;
  RecordMemory memory_;
  bool is_compressed_;
  CorpusSample& sample_;
  std::vector<SourceNumber> source_of_;
  std::unique_ptr<DocumentBuilder> builder_;
  TextSize text_;
  Yield own_;
  uint64_t length_ = 0;
  uint64_t field_bytes_ = 0;
  Compressor ids_{id_bytes()};
  Compressor masks_{1};
};

}  // namespace tokenmill
