#include "document/chat/jinja/jinja_renderer.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/jinja/losses.hpp"

namespace tokenmill {
namespace {

// They depend on the record alone, so that the same records are refused under any memory limit.
// Some templates go over all messages once for each message.
TextRenderer::Limits limits_for(uint64_t record_size, uint64_t messages) {
  const uint64_t pairs = messages * std::min<uint64_t>(messages, 10'000);
  return {10'000'000 + 256 * record_size + 64 * pairs, 32 * kMiB + 256 * record_size + 64 * pairs};
}

// The places of `token` in the template's own text.
std::vector<size_t> places_of(std::string_view token, jinja::TracedText text) {
  std::vector<size_t> places;
  for (size_t run = 0; run < text.runs.size(); ++run) {
    if ((text.runs[run].origin & jinja::kMaxLabel) != jinja::kFromTemplate) continue;
    const std::string_view own = text.text.substr(0, text.end_of(run));
    for (size_t at = text.runs[run].begin; (at = own.find(token, at)) < own.size();
         at += token.size()) {
      places.push_back(at);
    }
  }
  return places;
}

}  // namespace

// Where a folder names its tokens, a token that it leaves out is undefined, as in transformers.
Markers choose_jinja_markers(const Tokenizer& tokenizer, const std::string& bos,
                             const std::string& eos) {
  Markers markers =
      choose_markers(tokenizer, bos == "auto" ? "none" : bos, eos == "auto" ? "none" : eos);
  const NamedTokens& named = tokenizer.named_tokens();
  const auto usual = [&](const char* name, std::optional<TokenId> fallback) {
    if (const auto found = named.find(name); found != named.end())
      return tokenizer.find(found->second);
    return named.empty() ? fallback : std::nullopt;
  };
  if (bos == "auto") markers.bos = usual("bos_token", tokenizer.begin_of_text());
  if (eos == "auto") markers.eos = usual("eos_token", tokenizer.eos());
  return markers;
}

JinjaRenderer::JinjaRenderer(const ChatOptions& options, const Template& form,
                             const Tokenizer& tokenizer, Markers markers, Encoder& encoder,
                             IdWriter& writer)
    : options_(options), form_(form), writer_(writer), encoder_(tokenizer, encoder, writer) {
  NamedTokens tokens = tokenizer.named_tokens();
  for (const auto& [name, id] : {std::pair{"bos_token", markers.bos}, {"eos_token", markers.eos}}) {
    tokens.erase(name);
    if (id) tokens[name] = tokenizer.token(*id);
  }
  const JinjaDefinition definition = JinjaDefinition::of(options.definition);
  std::vector<std::string> stop_tokens;
  if (markers.eos) stop_tokens.push_back(tokenizer.token(*markers.eos));
  for (const TokenId id : definition.eos_ids) {
    if (id < tokenizer.vocab_size()) stop_tokens.push_back(tokenizer.token(id));
  }
  std::erase(stop_tokens, "");
  usual_.emplace(definition.source.value(), options, tokens, stop_tokens);
  if (definition.tool_use) with_tools_.emplace(*definition.tool_use, options, tokens, stop_tokens);

  for (std::optional<Variant>* const variant : {&usual_, &with_tools_}) {
    if (!*variant) continue;
    if (options.closes_answers && (*variant)->format.closers.empty()) {
      throw Error("--close-answers finds no token that ends an answer; give --answer-end or --eos");
    }
    if (!form.media) continue;
    (*variant)->text.style.image = form.media->image_placeholder;
    (*variant)->text.style.video = form.media->video;
  }
  if (form.media) image_text_ = form.media->before + form.media->image + form.media->after;
}

const RenderedChat& JinjaRenderer::render_text(TextRenderer& renderer,
                                               const Conversation& conversation,
                                               const Message* last, uint64_t record_size,
                                               uint64_t memory) {
  const TextRenderer::Limits limits = limits_for(record_size, conversation.messages.size());
  try {
    return renderer.render(conversation, last, false,
                           {limits.steps, std::min(limits.bytes, memory)});
  } catch (const jinja::RenderError& error) {
    if (dynamic_cast<const jinja::MemoryLimitError*>(&error) != nullptr && memory < limits.bytes) {
      throw MemoryShortage("a conversation of " + format_size(record_size),
                           std::min(limits.bytes, std::max(2 * memory, 8 * record_size)));
    }
    const auto has_null_content = [](const Message& message) {
      return message.content != nullptr && message.content->is_null();
    };
    const bool may_need_content = std::ranges::any_of(conversation.messages, has_null_content) &&
                                  dynamic_cast<const jinja::LimitError*>(&error) == nullptr;
    throw BadRecord(
        Drop("bad_conversation"), "the chat template {}; {}", renderer.describe(error),
        may_need_content
            ? R"(many templates need "" where a message's content is null, so replace the nulls)"
            : "change the record or --template");
  }
}

// A result's "name" that repeats the name of a call says nothing more.
void JinjaRenderer::note_values_read(const TextRenderer& renderer, const RenderedChat& chat) {
  const auto is_name_of_call = [&](std::string_view name) {
    return std::ranges::any_of(chat.labels, [&](const Label& label) {
      return label.kind == Label::Kind::call_name && label.text == name;
    });
  };
  for (const auto& [key, field] : renderer.extra_keys()) {
    if (key->was_read || (field->key == "name" && is_name_of_call(field->text))) {
      values_read_.push_back(field);
    }
  }
}

// The model's processor expands the placeholders after the render.
void JinjaRenderer::edit_media(jinja::TracedText text, const MediaTokenCounts& media) {
  const auto placeholders = [&](std::string_view token, size_t files, std::string_view noun) {
    std::vector<size_t> places = files > 0 ? places_of(token, text) : std::vector<size_t>();
    if (places.size() == files) return places;
    throw BadRecord(Drop("bad_media"),
                    "it has {}, and the chat template writes {} {}; give another --template",
                    format_count(files, noun), token, format_count(places.size(), "time"));
  };
  const std::string& image = form_.media->image_placeholder;
  placeholders(form_.media->video, media.videos.size(), "video");
  for (const size_t place : placeholders(image, media.images.size(), "image")) {
    editor_.replace(place, image.size(), image_text_);
  }
}

void JinjaRenderer::set_boundaries(const RenderedChat& chat, bool is_pair, size_t text_size) {
  auto last_answer = static_cast<uint32_t>(chat.messages.size() - 1);
  while (last_answer > 0 && !chat.is_answer(last_answer)) --last_answer;
  // With --train-on-prompt, the list has the spans that are left out of the whole.
  const bool trains_rest = options_.train_on_prompt && !is_pair;
  boundaries_.clear();
  if (trains_rest) boundaries_.push_back(0);
  for (const AnswerSpan& span : spans_) {
    const bool is_trained = chat.messages[span.message]->is_trained &&
                            (span.message >= last_answer || (!is_pair && !options_.mask_history));
    if (is_trained == trains_rest || span.begin == span.end) continue;
    boundaries_.push_back(span.begin);
    boundaries_.push_back(span.end);
  }
  if (trains_rest) boundaries_.push_back(text_size);
}

bool JinjaRenderer::is_swollen() const {
  return usual_->text.memory_used() > kMiB ||
         (with_tools_ && with_tools_->text.memory_used() > kMiB);
}

void JinjaRenderer::render(const Conversation& conversation, uint64_t record_size,
                           const MediaTokenCounts& media, uint64_t memory,
                           std::vector<std::vector<Segment>>& sides) {
  Variant& variant = conversation.tool_list != nullptr && with_tools_ ? *with_tools_ : *usual_;
  const bool has_media = !media.images.empty() || !media.videos.empty();
  warnings_ = {};
  values_read_.clear();
  sides.resize(conversation.rejected ? 2 : 1);
  writer_.restart(memory);
  for (size_t side = 0; side < sides.size(); ++side) {
    const Message* const last = side == 1 ? &*conversation.rejected : nullptr;
    const uint64_t spare = saturating_sub(memory, writer_.size() * IdWriter::kMemoryPerId);
    const RenderedChat& chat = render_text(variant.text, conversation, last, record_size, spare);
    writer_.set_memory(saturating_sub(memory, variant.text.memory_used()));
    note_values_read(variant.text, chat);
    check_losses(chat, warnings_);
    if (variant.text.parsed().has_generation_tag() && !options_.answer_start) {
      find_generation_spans(chat, spans_);
    } else {
      finder_.find(chat, variant.format, spans_);
    }

    if (has_media) edit_media(chat.output, media);
    for (const AnswerSpan& span : spans_) {
      if (span.is_closed) continue;
      if (options_.closes_answers) editor_.replace(span.end, 0, variant.format.closers.front());
      if (!options_.closes_answers) warnings_.answers_not_closed = 1;
    }
    const jinja::TracedText text = editor_.apply(chat.output, spans_);
    set_boundaries(chat, conversation.rejected.has_value(), text.text.size());

    std::array<TracedEncoder::Expansion, 2> expansions{};
    if (has_media)
      expansions = {{{form_.media->image, media.images}, {form_.media->video, media.videos}}};
    if (encoder_.encode(text, boundaries_, expansions, sides[side]))
      warnings_.special_tokens_as_text = 1;
    for (const auto& [token, left] : expansions) {
      if (left.empty()) continue;
      throw BadRecord(
          Drop("bad_media"),
          "the tokenizer lacks the special token {}; give --tokenizer the folder of the "
          "vision model",
          token);
    }
  }
}

}  // namespace tokenmill
