#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/masked_document.hpp"
#include "core/numbers.hpp"
#include "document/chat/chat_options.hpp"
#include "document/document_builder.hpp"

namespace tokenmill {

/// A record has media that the template does not take. The job fails, since the template is
/// probably wrong.
class WrongTemplate : public Error {
 public:
  using Error::Error;
};

/// A record has an image that only --copy-media can keep. The job fails in the same way.
class CopyNeeded : public WrongTemplate {
 public:
  using WrongTemplate::WrongTemplate;
};

/// Reads --bos and --eos as a template takes them. Throws unless it suits the tokenizer.
Markers choose_markers(const ChatOptions& options, const Tokenizer& tokenizer,
                       const std::string& bos, const std::string& eos);

/// Turns a record into a conversation's document, or into the two of a pair.
class ChatDocumentBuilder final : public DocumentBuilder {
 public:
  /// What it takes, in addition to the share for a large record.
  static uint64_t memory_for(const ChatOptions& options);

  ChatDocumentBuilder(const DocumentRules& rules, const Tokenizer& tokenizer, Encoder& encoder,
                      uint64_t memory, DocumentSink& sink);
  ~ChatDocumentBuilder() override;

  Outcome build(const Record& record, std::string_view input, Tally& tally) override;
  void prefetch(const Record& record, std::string_view input) override;

 private:
  class Maker;
  [[nodiscard]] fs::path media_folder_of(std::string_view input) const;

  const DocumentRules& rules_;
  DocumentSink& sink_;
  std::unique_ptr<Maker> maker_;
};

}  // namespace tokenmill
