#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/tally.hpp"
#include "document/chat/jinja/definition.hpp"
#include "document/chat/jinja/probe.hpp"
#include "document/chat/jinja/text_editor.hpp"
#include "document/chat/jinja/traced_encoder.hpp"
#include "document/chat/renderer.hpp"

namespace tokenmill {

/// Reads --bos and --eos as the variables bos_token and eos_token of a Jinja template.
Markers choose_jinja_markers(const Tokenizer& tokenizer, const std::string& bos,
                             const std::string& eos);

/// Writes a conversation's ids by a Jinja template. The mask follows from the origin of each byte.
class JinjaRenderer {
 public:
  /// The arguments must outlive it. Throws if the template cannot be used.
  JinjaRenderer(const ChatOptions& options, const Template& form, const Tokenizer& tokenizer,
                Markers markers, Encoder& encoder, IdWriter& writer);

  /// Sets the segments of the document, or of the two sides of a pair. It restarts the writer, and
  /// shares `memory` with it. Throws BadRecord and MemoryShortage.
  void render(const Conversation& conversation, uint64_t record_size, const MediaTokenCounts& media,
              uint64_t memory, std::vector<std::vector<Segment>>& sides);

  /// Adds what the template has done to the last record that its user may not have meant.
  void count_warnings(Tally& tally) const { tally += warnings_; }
  /// Whether the last record took memory that should be given back.
  [[nodiscard]] bool is_swollen() const;

  /// The text that usually ends an answer. Empty if none is known.
  [[nodiscard]] std::string_view end_of_answer() const {
    return usual_->format.closers.empty() ? std::string_view() : usual_->format.closers.front();
  }

  /// The values of the last record that only the template has read.
  [[nodiscard]] std::span<const FieldValue* const> values_read() const { return values_read_; }

 private:
  struct Variant {
    Variant(const std::string& source, const ChatOptions& options, const NamedTokens& tokens,
            std::span<const std::string> stop_tokens)
        : text(source, options, tokens), format(probe_template(text, options, stop_tokens)) {}

    TextRenderer text;
    AnswerFormat format;
  };

  static const RenderedChat& render_text(TextRenderer& renderer, const Conversation& conversation,
                                         const Message* last, uint64_t record_size,
                                         uint64_t memory);
  void note_values_read(const TextRenderer& renderer, const RenderedChat& chat);
  void edit_media(jinja::TracedText text, const MediaTokenCounts& media);
  void set_boundaries(const RenderedChat& chat, bool is_pair, size_t text_size);

  const ChatOptions& options_;
  const Template& form_;
  IdWriter& writer_;
  std::optional<Variant> usual_;
  std::optional<Variant> with_tools_;
  /// What replaces an image's placeholder, with one of its tokens.
  std::string image_text_;

  AnswerFinder finder_;
  TextEditor editor_;
  TracedEncoder encoder_;
  Tally warnings_;
  std::vector<AnswerSpan> spans_;
  std::vector<size_t> boundaries_;
  std::vector<const FieldValue*> values_read_;
};

}  // namespace tokenmill
