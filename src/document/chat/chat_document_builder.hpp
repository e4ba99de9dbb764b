#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/masked_document.hpp"
#include "core/numbers.hpp"
#include "document/chat/chat_options.hpp"
#include "document/text/text_document_builder.hpp"

namespace tokenmill {

/// A record has media that the template does not take. Skipping it would be no cure.
class WrongTemplate : public Error {
 public:
  using Error::Error;
};

/// Reads --bos and --eos as a template takes them. Throws unless it suits the tokenizer.
Markers choose_markers(const ChatOptions& options, const Tokenizer& tokenizer,
                       const std::string& bos, const std::string& eos);

/// Whether a record is a preference pair. Unset if it is no conversation; If that is for a missing
/// field, `complaint` says so, unless it is set. `memory` is the share for a large record.
std::optional<bool> is_pair(const ChatOptions& options, const Record& record, uint64_t memory,
                            std::string& complaint);

/// Turns a record into a conversation's document, or into the two of a pair.
class ChatDocumentBuilder {
 public:
  /// What it takes beside the share for a large record.
  static constexpr uint64_t kFixedMemory = 8 * kMiB;

  /// It lasts until the next record.
  struct Outcome {
    std::vector<MaskedDocument> samples;
    /// Their lengths before the cut, also if that has dropped them.
    std::vector<uint64_t> lengths;
    std::optional<Drop> drop;
    /// For a bad record: the cause, and what to do about it.
    std::string problem;
  };

  /// `memory` is the share for a large record. All that is given must outlive this.
  ChatDocumentBuilder(const ChatOptions& options, const Tokenizer& tokenizer, Encoder& encoder,
                      Markers markers, LengthLimit limit, uint64_t memory);
  ~ChatDocumentBuilder();

  /// Counts the record, unless it throws: MemoryShortage or WrongTemplate.
  const Outcome& make(const Record& record, const fs::path& media_folder, Tally& tally);

  /// Has the disk start on the images of a short record that `make` will be given soon.
  void fetch_media(const Record& record, const fs::path& media_folder);

 private:
  class Maker;
  std::unique_ptr<Maker> maker_;
};

}  // namespace tokenmill
