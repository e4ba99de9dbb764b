#pragma once

#include <array>
#include <span>
#include <vector>

#include "document/chat/chat_options.hpp"
#include "document/chat/conversation.hpp"
#include "document/chat/cutting.hpp"
#include "document/chat/id_writer.hpp"

namespace tokenmill {

/// How many placeholder tokens each of a conversation's images and videos becomes.
struct MediaTokenCounts {
  std::vector<uint64_t> images;
  std::vector<uint64_t> videos;
};

/// Writes a conversation's ids by a template. The mask follows from where each segment came from.
class Renderer {
 public:
  /// Throws if the tokenizer lacks a token that the template must have.
  Renderer(const ChatOptions& options, const Template& form, const Tokenizer& tokenizer,
           Markers markers, IdWriter& writer);

  /// Sets the segments of the document, or of the two sides of a pair. Throws BadRecord if the
  /// template cannot express it.
  void render(const Conversation& conversation, const MediaTokenCounts& media,
              std::vector<std::vector<Segment>>& sides);

 private:
  using Phrases = std::vector<Phrase>;
  struct Turn {
    Phrases user;
    Phrases assistant;
  };

  void check_fits(const Conversation& conversation) const;
  template <class Content>
  void write(const Phrases& phrases, Content content);
  void write_content(std::string_view text);
  void write_media(const Marker& token, uint64_t count);
  void write_question(const Conversation& conversation, size_t number);
  void write_answer(std::string_view text, bool adds_thought);
  void write_history(const Conversation& conversation, std::vector<Segment>& segments);
  void end_segment(bool is_trained, std::vector<Segment>& segments);

  const ChatOptions& options_;
  const Template& form_;
  IdWriter& writer_;
  Phrases prefix_;
  Phrases system_;
  std::vector<Turn> variants_;
  Phrases result_;
  Phrase between_results_;
  Phrase before_media_;
  Phrase after_media_;
  Marker image_;
  Marker video_;

  // Of the conversation in hand.
  const Turn* turn_ = nullptr;
  std::span<const uint64_t> images_left_;
  std::span<const uint64_t> videos_left_;
  Segment open_;
};

}  // namespace tokenmill
