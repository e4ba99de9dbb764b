#include "document/chat/jinja/comparison.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/utf8.hpp"
#include "document/chat/chat_memory.hpp"
#include "document/chat/jinja/jinja_renderer.hpp"
#include "document/chat/jinja/tags.hpp"
#include "document/chat/placeholders.hpp"
#include "document/chat/shapes.hpp"
#include "input/record_reader.hpp"

namespace tokenmill {
namespace {

// Turns records into the text that one template trains on, with one token for each image.
class ChatPrinter {
 public:
  ChatPrinter(const ChatOptions& options, const Tokenizer& tokenizer, Markers markers,
              Encoder& encoder)
      : options_(options),
        tokenizer_(tokenizer),
        form_(options.definition),
        shapes_(options, form_, kOrdinaryReading),
        writer_(encoder, tokenizer.vocab_size(), markers.bos) {
    if (form_.is_jinja) {
      jinja_.emplace(options, form_, tokenizer, markers, encoder, writer_);
    } else {
      renderer_.emplace(options, form_, tokenizer, markers, writer_);
    }
  }

  /// Unset if the template refuses the record.
  std::optional<std::string> print(const Record& record) {
    try {
      Conversation conversation = shapes_.read(*record.fields);
      conversation.rejected.reset();
      settle_placeholders(form_, conversation, options_.keeps_literal_tags);
      const MediaTokenCounts media{std::vector<uint64_t>(conversation.images.size(), 1),
                                   std::vector<uint64_t>(conversation.videos.size(), 1)};
      std::vector<std::vector<Segment>> sides;
      writer_.restart(kOrdinaryIds);
      if (jinja_) jinja_->render(conversation, record.size, media, kOrdinaryIds, sides);
      if (renderer_) renderer_->render(conversation, media, sides);
    } catch (const Error&) {
      return {};
    }
    std::vector<TokenId> ids(writer_.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      const std::string_view stored = writer_.stored(i, 1);
      std::memcpy(&ids[i], stored.data(), stored.size());
    }
    return tokenizer_.decode(ids, true);
  }

 private:
  const ChatOptions& options_;
  const Tokenizer& tokenizer_;
  Template form_;
  ShapeReader shapes_;
  IdWriter writer_;
  std::optional<Renderer> renderer_;
  std::optional<JinjaRenderer> jinja_;
};

std::string excerpt_around(std::string_view text, size_t place) {
  const size_t begin = character_start(text, saturating_sub(place, 24));
  std::string quoted;
  append_json_string(text.substr(begin, character_start(text, place + 48) - begin),
                     JsonEscapes::python, quoted);
  return printable_json(quoted);
}

std::optional<std::string> check_end_token(const DocumentRules& rules, const Template& form,
                                           const Tokenizer& tokenizer) {
  const std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
  IdWriter writer(*encoder, tokenizer.vocab_size(), {});
  const JinjaRenderer renderer(rules.chat.value(), form, tokenizer, rules.markers, *encoder,
                               writer);
  const std::string_view end = renderer.end_of_answer();
  if (!is_tag(end) || tokenizer.find(end)) return {};
  return fmt::format(
      "warning: the chat template ends an answer with {}, which is not a token of this tokenizer, "
      "so "
      "the model has no token to stop at, and a message can imitate that text; check that the "
      "template is this model's, or give --add-token {}",
      printable(end), shell_word(end));
}

}  // namespace

std::optional<std::string> compare_with_model_template(const InputList& inputs,
                                                       const ReadOptions& reading,
                                                       const DocumentRules& rules,
                                                       const Tokenizer& tokenizer,
                                                       uint64_t memory) {
  constexpr int kRecordsCompared = 20;
  constexpr uint64_t kMaxRecordSize = 64 * kKiB;
  const ChatOptions& given = rules.chat.value();
  const Template form(given.definition);
  if (form.is_jinja) return check_end_token(rules, form, tokenizer);
  if (form.joined || !form.needs_answer()) return {};

  ChatOptions own = given;
  own.definition = load_template("auto");
  std::unique_ptr<Encoder> encoder;
  std::optional<ChatPrinter> theirs;
  try {
    complete_jinja_template(tokenizer.files().front().path.parent_path(), own);
    encoder = tokenizer.make_encoder({});
    theirs.emplace(own, tokenizer, choose_jinja_markers(tokenizer, "auto", "auto"), *encoder);
  } catch (const Error&) {
    return {};  // The folder has no template that --template auto could use.
  }
  ChatPrinter ours(given, tokenizer, rules.markers, *encoder);
  RecordReader reader(inputs, reading, memory);
  reader.open(inputs.part(0, inputs.total_bytes()));
  const Record* record = nullptr;
  for (int tried = 0; tried < kRecordsCompared && (record = reader.next()) != nullptr; ++tried) {
    if (record->drop || record->size > kMaxRecordSize) continue;
    const std::optional<std::string> a = ours.print(*record);
    const std::optional<std::string> b = theirs->print(*record);
    if (!a || !b || a == b) continue;
    const auto place = static_cast<size_t>(std::ranges::mismatch(*a, *b).in1 - a->begin());
    return fmt::format(
        "warning: {0} differs from the model's own chat template, with which the model is served. "
        "For {1}, {0} writes {2} where the model's has {3}; give --template auto, unless you train "
        "with LLaMA-Factory",
        form.name, inputs.describe(record->position), excerpt_around(*a, place),
        excerpt_around(*b, place));
  }
  return {};
}

}  // namespace tokenmill
