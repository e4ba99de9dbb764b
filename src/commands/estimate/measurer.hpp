#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "commands/document_maker.hpp"
#include "commands/estimate/corpus_sample.hpp"

namespace tokenmill {

/// Finds out what one record at a time would become.
class Measurer final : private DocumentMaker {
 public:
  Measurer(const Setup& setup, Encoder& encoder, uint64_t memory, CorpusSample& sample)
      : DocumentMaker(*setup.tokenizer, encoder, setup.sampling, memory),
        setup_(setup),
        sample_(sample) {}

  /// Encodes a record, and notes in the sample what is seen of it.
  void measure(const Record& record) {
    constexpr size_t kProblemsKept = 3;
    const std::string_view path = setup_.inputs.path(record.position.input);
    own_ = {};
    Tally tally;
    try {
      const std::string_view problem = add(record, path, tally);
      if (tally.bad_records() > 0 && sample_.problems.size() < kProblemsKept) {
        sample_.problems.push_back(
            fmt::format("{}: {}", setup_.inputs.describe(record.position), problem));
      }
    } catch (const MemoryShortage& shortage) {
      setup_.refuse_record(shortage, setup_.inputs.describe(record.position) + ": ");
    } catch (const WrongTemplate& error) {
      throw Error("{}: {}", setup_.inputs.describe(record.position), error.what());
    }
    own_.bad_records = static_cast<double>(tally.bad_records());
    own_.dropped_records = static_cast<double>(tally.records_dropped());
    sample_.seen += tally;
    sample_.record_memory =
        std::max(sample_.record_memory,
                 record.memory + setup_.tokenizer->memory_to_encode(record.text.size()));
    if (sample_.example_length > 0 && sample_.example.origin.path.empty()) {
      sample_.example.origin = {std::string(path), record.position.offset};
    }
  }

  /// Of the last record.
  [[nodiscard]] const Yield& yield() const { return own_; }

  /// Call it once, after the last record.
  void find_compression() {
    for (Packer* packer : {&ids_, &masks_}) packer->pack();
    sample_.stored_per_token = static_cast<double>(id_bytes()) * ids_.ratio() +
                               (setup_.sampling.chat ? masks_.ratio() : 0);
  }

 private:
  // Compresses what it is given, a chunk at a time.
  struct Packer {
    void add(std::string_view bytes) {
      held += bytes;
      if (held.size() >= 64 * kKiB * width) pack();
    }

    // A chunk that is far from full is mostly padding.
    void pack() {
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

  void take_text(std::string_view ids) override {
    constexpr size_t kTextShown = 200;
    take_ids(ids, kTextShown);
  }

  void end_text() override {
    if (sample_.example_length == 0) sample_.example_length = length_;
    own_.add_document(std::exchange(length_, 0));
  }

  void take_sample(const MaskedDocument& sample) override {
    constexpr size_t kChatShown = 4096;
    take_ids(sample.ids, kChatShown);
    if (is_compressed()) masks_.add(sample.mask);
    if (sample_.example_length == 0) {
      const std::string_view mask = sample.mask.substr(0, kChatShown);
      sample_.example.mask.assign(mask.begin(), mask.end());
      sample_.example.media.assign(sample.media.begin(), sample.media.end());
    }
    for (const Media& file : sample.media) {
      own_.media_bytes += static_cast<double>(file.path.size() + sizeof(file.grid) + 1);
    }
    end_text();
  }

  void take_ids(std::string_view ids, size_t shown) {
    length_ += ids.size() / id_bytes();
    if (is_compressed()) ids_.add(ids);
    std::vector<TokenId>& example = sample_.example.ids;
    for (; sample_.example_length == 0 && !ids.empty() && example.size() < shown;
         ids.remove_prefix(id_bytes())) {
      std::memcpy(&example.emplace_back(), ids.data(), id_bytes());
    }
  }

  [[nodiscard]] bool is_compressed() const {
    return setup_.options.compression != Compression::none;
  }

  const Setup& setup_;
  CorpusSample& sample_;
  Yield own_;
  uint64_t length_ = 0;
  Packer ids_{id_bytes()};
  Packer masks_{1};
};

}  // namespace tokenmill
