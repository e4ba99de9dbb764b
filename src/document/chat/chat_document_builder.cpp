#include "document/chat/chat_document_builder.hpp"

#include <algorithm>
#include <array>

#include "core/utf8.hpp"
#include "document/chat/attachments.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/chat_memory.hpp"
#include "document/chat/jinja/jinja_renderer.hpp"
#include "document/chat/placeholders.hpp"
#include "document/chat/renderer.hpp"
#include "document/chat/shapes.hpp"
#include "document/media/media_meter.hpp"
#include "storage/url.hpp"

namespace tokenmill {
namespace {

bool has_empty_answer(const Conversation& conversation) {
  const auto is_empty_answer = [](const Message& message) {
    return message.role == Role::assistant && message.is_trained && message.text.empty() &&
           message.calls.empty() && message.reasoning.empty();
  };
  return std::ranges::any_of(conversation.messages, is_empty_answer);
}

void halve_question(Conversation& conversation) {
  std::string& text = conversation.messages[conversation.messages.size() - 2].text;
  std::string_view rest = text;
  const auto continued = std::count_if(text.begin(), text.end(), is_continuation);
  for (auto kept = (std::ssize(text) - continued) / 2; kept > 0; --kept) take_character(rest);
  text.resize(text.size() - rest.size());
  if (text.empty()) throw BadRecord(Drop("too_long"), "");
}

}  // namespace

Markers choose_markers(const ChatOptions& options, const Tokenizer& tokenizer,
                       const std::string& bos, const std::string& eos) {
  const Template form(options.definition);
  if (form.is_jinja) {
    const Markers markers = choose_jinja_markers(tokenizer, bos, eos);
    const std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
    IdWriter writer(*encoder, tokenizer.vocab_size(), {});
    const JinjaRenderer checked(options, form, tokenizer, markers, *encoder, writer);
    return markers;
  }
  const bool is_own_bos = bos == "auto" && !form.bos_if_default;
  std::string end = eos == "auto" && !form.eos.empty() ? form.eos : eos;
  if (end == "auto" && !form.uses(Template::kEos) && !tokenizer.eos()) end = "none";
  Markers markers = choose_markers(tokenizer, is_own_bos ? "none" : bos, end);
  if (is_own_bos) markers.bos = tokenizer.begin_of_text();
  if (!form.uses(Template::kBos)) markers.bos.reset();

  if (form.system.empty() && !options.system.value_or("").empty()) {
    throw Error("{} has no place for a system message; leave out --system", form.name);
  }
  const std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
  IdWriter writer(*encoder, tokenizer.vocab_size(), markers.bos);
  const Renderer checked(options, form, tokenizer, markers, writer);
  return markers;
}

class ChatDocumentBuilder::Maker {
 public:
  // Valid until the next record.
  struct Result {
    std::vector<MaskedDocument> documents;
    // Their lengths before the cut, also if the cut has dropped them.
    std::vector<uint64_t> lengths;
    std::optional<Drop> drop;
    std::string problem;
    std::span<const std::string_view> unused_keys = {};
    std::vector<std::string_view> unused_members = {};  // Of a WebDataset sample.
  };

  Maker(const ChatOptions& options, const Tokenizer& tokenizer, Encoder& encoder, Markers markers,
        LengthLimit limit, std::vector<ExtraField> extra_fields, uint64_t memory)
      : options_(options),
        tokenizer_(tokenizer),
        encoder_(encoder),
        markers_(markers),
        limit_(limit),
        extra_fields_(std::move(extra_fields)),
        memory_(memory),
        form_(options.definition),
        meter_(options) {}

  const Result& make(const Record& record, const fs::path& media_folder, Tally& tally) {
    result_ = {{}, {}, record.drop, record.drop ? record.problem : ""};
    Tally own;
    own.records_read = 1;
    own.replaced_characters = record.replaced;
    try {
      if (!record.drop) make_documents(record, media_folder, own);
    } catch (const BadRecord& bad) {
      result_.drop = bad.reason;
      result_.problem = bad.what();
    }
    if (result_.drop) own.drop(*result_.drop);
    tally += own;
    return result_;
  }

  void fetch_media(const Record& record, const fs::path& media_folder) {
    if (!scratch_) scratch_.emplace(*this);
    try {
      for (const Image& image : scratch_->shapes.read(*record.fields).images) {
        if (image.data.empty() && !is_url(media_folder))
          File::open(media_folder / image.path).fetch_start();
      }
    } catch (const Error&) {
      return;  // `make` meets the same, and reports it.
    }
  }

 private:
  // All that grows with a record, so that it can be given back after a large one.
  struct ChatScratch {
    explicit ChatScratch(const Maker& maker)
        : shapes(maker.options_, maker.form_, (2 * kOrdinaryReading + maker.memory_) / 16),
          writer(maker.encoder_, maker.tokenizer_.vocab_size(), maker.markers_.bos) {
      if (maker.form_.is_jinja) {
        jinja.emplace(maker.options_, maker.form_, maker.tokenizer_, maker.markers_, maker.encoder_,
                      writer);
      } else {
        renderer.emplace(maker.options_, maker.form_, maker.tokenizer_, maker.markers_, writer);
      }
    }

    ShapeReader shapes;
    IdWriter writer;
    // One of the two is set.
    std::optional<Renderer> renderer;
    std::optional<JinjaRenderer> jinja;
    std::vector<std::vector<Segment>> sides;
    std::vector<Media> media;
    std::array<std::string, 2> ids;
    std::array<std::string, 2> masks;
    bool is_swollen = false;
  };

  void make_documents(const Record& record, const fs::path& media_folder, Tally& tally) {
    if (!scratch_ || scratch_->is_swollen || (scratch_->jinja && scratch_->jinja->is_swollen()) ||
        scratch_->writer.size() > kOrdinaryIds / IdWriter::kMemoryPerId) {
      scratch_.reset();
      trim_heap();
      scratch_.emplace(*this);
    }
    uint64_t taken = share_for(record, memory_);
    scratch_->is_swollen = taken > record.memory;

    Conversation conversation = read_conversation(record);
    note_extra_fields_as_used(*record.fields);
    result_.unused_keys = scratch_->shapes.unused_keys();
    if (record.inner != nullptr && !record.inner->attachments.empty()) {
      attach_images(record.inner->attachments, conversation, result_.unused_members);
    }
    const bool was_pair = conversation.rejected.has_value();
    if (!options_.is_preference.value()) conversation.rejected.reset();
    const bool has_new_placeholders =
        settle_placeholders(form_, conversation, options_.keeps_literal_tags);
    taken += MediaMeter::memory_for(conversation);
    if (taken > memory_) throw MemoryShortage("reading video", taken);
    scratch_->media.clear();
    const MediaTokenCounts counts =
        meter_.measure(conversation, media_folder, scratch_->media, record.spans);

    const auto render = [&] {
      try {
        const uint64_t memory = kOrdinaryIds + memory_ - taken;
        if (scratch_->jinja) {
          render_jinja(conversation, record.size, counts, memory);
        } else {
          scratch_->writer.restart(memory);
          scratch_->renderer->render(conversation, counts, scratch_->sides);
        }
        scratch_->writer.stored(0, 0);
      } catch (const MemoryShortage& shortage) {
        scratch_->is_swollen = true;
        throw MemoryShortage(
            shortage.what(),
            taken + 2 * shortage.needed() + memory_for_ids(record.size, conversation, counts));
      }
    };
    render();
    for (const auto& side : scratch_->sides) result_.lengths.push_back(remains_of(side).tokens);
    weigh_cutoffs(tally);

    const uint64_t most = limit_.max.value_or(UINT32_MAX);
    const bool is_over = longest() > most;
    if (is_over && limit_.overlong == Overlong::drop) throw BadRecord(Drop("too_long"), "");
    for (; form_.cut == Template::Cut::halve && longest() > most; render()) {
      halve_question(conversation);
    }
    if (const auto drop = cut(most)) throw BadRecord(*drop, "");
    if (limit_.min > 0 && shortest() < limit_.min) throw BadRecord(Drop("too_short"), "");

    assemble();
    tally.records_written = 1;
    if (scratch_->jinja) scratch_->jinja->count_warnings(tally);
    tally.headers_cut =
        is_over && !form_.is_jinja && has_lost_header(scratch_->sides.front()) ? 1 : 0;
    tally.empty_answers = has_empty_answer(conversation) && form_.needs_answer() ? 1 : 0;
    tally.merged_rows = record.may_be_merged_rows ? 1 : 0;
    tally.records_truncated = is_over ? 1 : 0;
    tally.trained_tokens = trained();
    tally.unknown_tokens = scratch_->writer.unknown();
    tally.placeholders_added = has_new_placeholders ? 1 : 0;
    tally.pairs_as_chosen = was_pair && !conversation.rejected ? 1 : 0;
  }

  void render_jinja(const Conversation& conversation, uint64_t record_size,
                    const MediaTokenCounts& media, uint64_t memory) {
    JinjaRenderer& jinja = *scratch_->jinja;
    jinja.render(conversation, record_size, media, memory, scratch_->sides);
    if (jinja.values_read().empty()) return;
    for (const FieldValue* value : jinja.values_read()) scratch_->shapes.use(*value);
    result_.unused_keys = scratch_->shapes.unused_keys();
  }

  Conversation read_conversation(const Record& record) {
    Conversation conversation = scratch_->shapes.read(*record.fields);
    if (conversation.rejected || !options_.is_preference.value()) return conversation;
    throw BadRecord(Drop("missing_field"),
                    "no chosen and rejected answers, in a dataset of pairs; name them with "
                    "--chosen-field and --rejected-field, or give --kind chat");
  }

  void note_extra_fields_as_used(const FieldValue& fields) {
    for (const ExtraField& field : extra_fields_) {
      for (const FieldValue& item : fields.items) {
        if (!FieldPath(field.path).below(item.key, LetterCase::any)) continue;
        scratch_->shapes.use(item);
      }
    }
  }

  [[nodiscard]] uint64_t shortest() const {
    uint64_t tokens = UINT64_MAX;
    for (const auto& side : scratch_->sides) tokens = std::min(tokens, remains_of(side).tokens);
    return tokens;
  }

  [[nodiscard]] uint64_t longest() const {
    uint64_t tokens = 0;
    for (const auto& side : scratch_->sides) tokens = std::max(tokens, remains_of(side).tokens);
    return tokens;
  }

  [[nodiscard]] uint64_t trained() const {
    uint64_t tokens = 0;
    for (const auto& side : scratch_->sides) tokens += remains_of(side).trained;
    return tokens;
  }

  // Sets what is kept of each segment, and says why nothing is, if so.
  std::optional<Drop> cut(uint64_t most) {
    auto& sides = scratch_->sides;
    const uint64_t longest_answer =
        sides.size() == 2 ? std::max(sides[0].back().size, sides[1].back().size) : 0;
    std::optional<Drop> drop;
    for (std::vector<Segment>& side : sides) {
      if (form_.cut == Template::Cut::end || form_.joined) {
        cut_end(side, most);
      } else {
        cut_turns(side, most, options_.mask_history, longest_answer);
      }
      const Remains remains = remains_of(side);
      if (remains.trained == 0 && !drop) drop = Drop("nothing_to_train");
      if (remains.lost_media) drop = Drop("media_cut");
    }
    return !drop && has_equal_sides() ? Drop("nothing_to_train") : drop;
  }

  // Such a pair gives no gradient. With a built-in template, the sides share all segments but their
  // last. With a Jinja template, the ids of each side are in one piece.
  bool has_equal_sides() {
    const auto& sides = scratch_->sides;
    if (sides.size() == 2 && form_.is_jinja) {
      const auto ids = [&](const std::vector<Segment>& side) {
        return scratch_->writer.stored(side.front().begin, remains_of(side).tokens);
      };
      return ids(sides[0]) == ids(sides[1]);
    }
    const auto kept_ids = [&](const Segment& last) {
      return scratch_->writer.stored(last.begin, last.kept);
    };
    return sides.size() == 2 && kept_ids(sides[0].back()) == kept_ids(sides[1].back());
  }

  void weigh_cutoffs(Tally& tally) {
    const uint64_t length = longest();
    const uint64_t whole = trained();
    for (size_t i = 0; i < kCutoffs.size() && kCutoffs[i] < length; ++i) {
      const bool is_dropped = cut(kCutoffs[i]).has_value();
      tally.cutoffs[i] = {1, is_dropped ? 1U : 0U, whole - (is_dropped ? 0 : trained())};
    }
    for (std::vector<Segment>& side : scratch_->sides) cut_end(side, UINT64_MAX);
  }

  void assemble() {
    for (size_t side = 0; side < scratch_->sides.size(); ++side) {
      std::string& ids = scratch_->ids.at(side);
      std::string& mask = scratch_->masks.at(side);
      ids.clear();
      mask.clear();
      for (const Segment& segment : scratch_->sides[side]) {
        ids += scratch_->writer.stored(segment.begin, segment.kept);
        mask.append(segment.kept, segment.is_trained ? 1 : 0);
      }
      result_.documents.push_back({ids, mask, scratch_->media});
    }
  }

  const ChatOptions& options_;
  const Tokenizer& tokenizer_;
  Encoder& encoder_;
  Markers markers_;
  LengthLimit limit_;
  std::vector<ExtraField> extra_fields_;
  uint64_t memory_;
  Template form_;
  MediaMeter meter_;
  std::optional<ChatScratch> scratch_;
  Result result_;
};

// A Jinja template adds its syntax tree, and the first blocks of its interpreter.
uint64_t ChatDocumentBuilder::memory_for(const ChatOptions& options) {
  return 8 * kMiB + (options.is_jinja() ? 4 * kMiB + 128 * options.definition.size() : 0);
}

ChatDocumentBuilder::ChatDocumentBuilder(const DocumentRules& rules, const Tokenizer& tokenizer,
                                         Encoder& encoder, uint64_t memory, DocumentSink& sink)
    : rules_(rules),
      sink_(sink),
      maker_(std::make_unique<Maker>(rules.chat.value(), tokenizer, encoder, rules.markers,
                                     rules.limit, rules.selection.extra_fields(), memory)) {}

ChatDocumentBuilder::~ChatDocumentBuilder() = default;

fs::path ChatDocumentBuilder::media_folder_of(std::string_view input) const {
  return rules_.media_folder.empty() ? fs::path(input).parent_path() : rules_.media_folder;
}

void ChatDocumentBuilder::prefetch(const Record& record, std::string_view input) {
  maker_->fetch_media(record, media_folder_of(input));
}

DocumentBuilder::Outcome ChatDocumentBuilder::build(const Record& record, std::string_view input,
                                                    Tally& tally) {
  const Maker::Result& result = maker_->make(record, media_folder_of(input), tally);
  sink_.note_uncut_lengths(result.lengths);
  sink_.note_unused_keys(result.unused_keys);
  if (!result.unused_members.empty()) sink_.note_unused_keys(result.unused_members);
  for (const MaskedDocument& document : result.documents) sink_.add_masked(document);
  return {result.drop, result.problem};
}

}  // namespace tokenmill
