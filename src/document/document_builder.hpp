#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/length_limit.hpp"
#include "core/masked_document.hpp"
#include "document/chat/chat_options.hpp"
#include "document/markers.hpp"
#include "filter/selection_options.hpp"
#include "input/record.hpp"

namespace tokenmill {

/// Everything that decides which documents a record gives, apart from the tokenizer.
struct DocumentRules {
  Markers markers;
  LengthLimit limit;
  /// Set if the records are conversations.
  std::optional<ChatOptions> chat;
  /// Empty for the folder of each input.
  fs::path media_folder;
  /// Whether the tokenizer turns the text of a special token into that token.
  bool parses_special = false;
  SelectionOptions selection = {};
  /// With --special-tokens pattern: what stands before each field of the pattern, and after the
  /// last.
  std::vector<std::string> pattern_literals = {};

  [[nodiscard]] bool has_media() const { return chat && chat->processor; }
  /// What a builder takes, in addition to the share for a large record.
  [[nodiscard]] uint64_t fixed_memory() const;
};

/// Receives the documents of a DocumentBuilder. The commands differ only in their sink.
class DocumentSink {
 public:
  virtual ~DocumentSink() = default;

  /// The ids of a text document are streamed into this, and then one of the next two is called.
  virtual TokenSink& ids() = 0;
  virtual void end_document() = 0;
  /// Takes back the few ids since the last document, such as a BOS.
  virtual void abandon_document() = 0;

  /// Follows the last document of a record that --overlong split has cut into `pieces` documents.
  /// `key` is the hash of all its ids.
  virtual void set_split_key(uint64_t /*pieces*/, uint64_t /*key*/) {}

  /// The size of a record's text, and of its ids with BOS and EOS before any cut.
  virtual void note_text(uint64_t /*bytes*/, uint64_t /*tokens*/) {}

  /// A conversation comes whole, with its loss mask.
  virtual void add_masked(const MaskedDocument& document) = 0;
  /// The kept fields of the record whose documents follow.
  virtual void set_fields(std::span<const KeptValue> /*values*/) {}
  /// The lengths of one conversation's documents before --max-length cut or dropped them.
  virtual void note_uncut_lengths(std::span<const uint64_t> /*lengths*/) {}
  /// The keys of one conversation that were present and not read.
  virtual void note_unused_keys(std::span<const std::string_view> /*keys*/) {}
};

/// The one path from a record to its documents, shared by convert, estimate and verify.
class DocumentBuilder {
 public:
  struct Outcome {
    /// Set if the record gave no document.
    std::optional<Drop> drop;
    /// For a bad record: the cause, and what to do about it. For `where`: the condition. Valid
    /// until the next record.
    std::string_view problem;
  };

  virtual ~DocumentBuilder() = default;

  /// Sends the record's documents to the sink, and counts the record in `tally`. `input` is the
  /// path of the record's file. Throws MemoryShortage, or WrongTemplate.
  virtual Outcome build(const Record& record, std::string_view input, Tally& tally) = 0;

  /// Starts reading the media of a record that `build` will be given soon.
  virtual void prefetch(const Record& /*record*/, std::string_view /*input*/) {}
};

/// `memory` is the share for a large record. The arguments must outlive the builder.
std::unique_ptr<DocumentBuilder> make_document_builder(const DocumentRules& rules,
                                                       const Tokenizer& tokenizer, Encoder& encoder,
                                                       uint64_t memory, DocumentSink& sink);

}  // namespace tokenmill
