#include "document/chat/chat_check.hpp"

#include <algorithm>
#include <optional>

#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/chat_memory.hpp"
#include "document/chat/jinja/definition.hpp"
#include "document/chat/shapes.hpp"
#include "input/field_check.hpp"
#include "input/record_reader.hpp"
#include "jinja/template.hpp"

namespace tokenmill {
namespace {

bool is_part_of_message(std::string_view part) { return part == "role" || part == "content"; }

// What the records so far have shown.
class ConversationCheck {
 public:
  ConversationCheck(const ChatOptions& chat, uint64_t memory)
      : form_(chat.definition),
        shapes_(chat, form_, kMiB + memory / 8),
        memory_(memory),
        unmatched_(chat.fields.begin(), chat.fields.end()) {}

  void add(const InputList& inputs, const Record& record) {
    share_for(record, memory_);
    if (keys_.empty()) keys_ = list_keys(*record.fields);
    try {
      const bool is_pair = shapes_.read(*record.fields).rejected.has_value();
      has_pairs = has_pairs.value_or(is_pair);
    } catch (const BadRecord& bad) {
      const std::string_view problem = bad.what();
      const auto is_named = [&](const auto& field) {
        return problem.ends_with(fmt::format("with --{}-field", field.first));
      };
      if (complaint.empty() &&
          (bad.reason == Drop("missing_field") || std::ranges::any_of(unmatched_, is_named))) {
        complaint = problem;
        position = record.position;
        place = describe_origin(inputs, record);
      }
    }
    std::erase_if(unmatched_, [&](const auto& field) {
      return is_part_of_message(field.first)
                 ? shapes_.has_matched(field.first)
                 : record.fields->follow(FieldPath(field.second)) != nullptr;
    });
  }

  [[nodiscard]] bool has_matched_all() const { return unmatched_.empty(); }

  /// Whether the complaint advises a flag that is given already, with a name that no record has.
  [[nodiscard]] bool lacks_named_field() const {
    return std::ranges::any_of(unmatched_, [&](const auto& field) {
      return complaint.find(fmt::format("--{}-field", field.first)) != std::string::npos;
    });
  }

  void refuse_unmatched_flags() const {
    for (const auto& [part, path] : unmatched_) {
      // If no record can be read, its messages may never have been reached.
      if (keys_.empty() || (is_part_of_message(part) && !has_pairs)) continue;
      throw Error("--{}-field {} matches no {} (the first record has {}); check the name", part,
                  path, is_part_of_message(part) ? "key of any message" : "field of any record",
                  keys_);
    }
  }

  /// Set by the first record that is a conversation.
  std::optional<bool> has_pairs;
  /// About the first record that lacks a field.
  std::string complaint;
  Position position;
  std::string place;

 private:
  Template form_;
  ShapeReader shapes_;
  uint64_t memory_;
  std::vector<std::pair<std::string, std::string>> unmatched_;
  std::string keys_;
};

}  // namespace

bool check_conversations(const InputList& inputs, const ReadOptions& reading,
                         const ChatOptions& chat, uint64_t memory) {
  constexpr uint64_t kRecordsTried = 1000;
  ConversationCheck check(chat, memory);
  {
    RecordReader reader(inputs, reading, memory);
    reader.open(inputs.part(0, inputs.total_bytes()));
    const auto is_settled = [&](uint64_t tried) {
      if (check.has_pairs) return check.has_matched_all();
      return tried >= kRecordsTried && (check.has_matched_all() || !check.complaint.empty());
    };
    const Record* record = nullptr;
    for (uint64_t tried = 0; !is_settled(tried) && (record = reader.next()) != nullptr; ++tried) {
      if (!record->drop) check.add(inputs, *record);
    }
  }
  if (!check.has_pairs && !check.complaint.empty()) {
    const std::string& complaint = check.complaint;
    if (check.lacks_named_field()) check.refuse_unmatched_flags();
    const auto wrapper = explain_wrapper_at(inputs, reading, memory, check.position);
    throw Error("{}: {}", check.place,
                wrapper ? complaint.substr(0, complaint.rfind("; ") + 2) + *wrapper : complaint);
  }
  check.refuse_unmatched_flags();
  return check.has_pairs.value_or(false);
}

std::vector<std::string> notes_on_chat_options(const ModelOptions& options, const ChatOptions& chat,
                                               bool has_pairs) {
  const ChatOptions usual;
  const Template form(chat.definition);
  std::vector<std::string> notes;
  const auto note = [&](bool is_idle, std::string_view flag, std::string_view reason) {
    if (!is_idle) return;
    notes.push_back(
        fmt::format("warning: --{} has no effect, since {} {}", flag, form.name, reason));
  };
  const auto is_token = [](const std::string& value) { return value != "auto" && value != "none"; };
  note(chat.seed != usual.seed && form.variants.size() <= 1 && options.selection.keep_share == 1,
       "seed", "has no variants to draw");
  if (form.is_jinja) {
    const JinjaDefinition definition = JinjaDefinition::of(chat.definition);
    const jinja::Template usual_one(definition.source.value());
    const jinja::Template with_tools(definition.tool_use.value_or(""));
    const auto reads = [&](std::string_view name) {
      return usual_one.input(name) || with_tools.input(name);
    };
    note(is_token(options.bos) && !reads("bos_token"), "bos", "does not read bos_token");
    note(
        chat.date != usual.date && !reads("strftime_now"), "date",
        reads("date_string") ? "takes its date from --template-var date_string" : "writes no date");
    note(chat.system == "", "system ''", "decides itself whether to add a system message");
    for (const auto& [name, json] : chat.variables) {
      note(!reads(name), "template-var " + printable(name), "does not read that variable");
    }
    const bool follows_tag = usual_one.has_generation_tag() && !chat.answer_start;
    constexpr std::string_view kHasTag = "marks its answers with {% generation %}";
    note(follows_tag && !chat.answer_ends.empty(), "answer-end", kHasTag);
    note(follows_tag && chat.closes_answers, "close-answers", kHasTag);
  } else {
    note(is_token(options.bos) && !form.uses(Template::kBos), "bos", "writes no BOS");
    note(options.eos != "auto" && options.eos != form.eos && !form.uses(Template::kEos), "eos",
         "sets the token that ends a turn itself");
    note(chat.date != usual.date &&
             (!form.tools || form.tools->prompt.find("{{date}}") == std::string::npos),
         "date", "writes no date");
  }

  const MediaLimits& limits = chat.limits;
  const auto no_images = [&](bool is_given, std::string_view flag) {
    note(is_given && !form.media, flag, "takes no images");
  };
  const auto no_video = [&](bool is_given, std::string_view flag) {
    note(is_given && (!form.media || form.media->video.empty()), flag, "takes no video");
  };
  no_images(!options.media_folder.empty(), "media-dir");
  no_images(chat.copies_media, "copy-media");
  no_images(chat.keeps_literal_tags, "literal-media-tags");
  no_images(limits.image.min != usual.limits.image.min, "image-min-pixels");
  no_images(limits.image.max != usual.limits.image.max, "image-max-pixels");
  no_video(limits.video.min != usual.limits.video.min, "video-min-pixels");
  no_video(limits.video.max != usual.limits.video.max, "video-max-pixels");
  no_video(limits.video_frames != usual.limits.video_frames, "video-max-frames");
  no_video(limits.video_fps != usual.limits.video_fps, "video-fps");

  if (has_pairs && chat.train_on_prompt) {
    notes.emplace_back(
        "warning: --train-on-prompt does nothing to pairs; for their chosen side alone, give "
        "--kind "
        "chat");
  }
  return notes;
}

}  // namespace tokenmill
