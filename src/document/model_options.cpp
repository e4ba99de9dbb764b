#include "document/model_options.hpp"

#include <string_view>

#include "core/numbers.hpp"
#include "document/chat/chat_rows.hpp"
#include "document/length_options.hpp"
#include "storage/url.hpp"
#include "tokenizer/option_rows.hpp"

namespace tokenmill {
namespace {

void store_encoder(const OptionValue& value, ModelOptions& options) {
  const std::string name = value.canonical();
  options.encoder.plain = name == "plain";
  options.tokenizing.use_library = name == "library";
  for (const Kernel kernel : {Kernel::portable, Kernel::avx2, Kernel::avx512}) {
    if (name == name_of(kernel)) options.encoder.kernel = kernel;
  }
}

std::vector<std::string_view> template_names() {
  std::vector<std::string_view> names = built_in_templates();
  names.insert(names.begin(), "auto");
  return names;
}

const OptionRows<ModelOptions>& model_rows() {
  using Value = const OptionValue&;
  using Out = ModelOptions&;
  static const OptionRows<ModelOptions> rows{
      // A job's identity has the hash of the tokenizer's file, and not its path.
      {{.name = "tokenizer",
        .type = ValueType::path,
        .placeholder = "PATH",
        .help = "a model folder; a model on the Hugging Face hub, as ORG/NAME[@REVISION]; or a "
                "tokenizer.json, SentencePiece, tiktoken, Tekken or YouTokenToMe file",
        .effect = Effect::none},
       [](Value value, Out out) {
         if (is_web_url(value.text()) || is_hub_url(value.text()))
           throw UsageError(
               "--tokenizer takes a path, s3://BUCKET/PREFIX or ORG/NAME, and no other URL");
         out.tokenizer = value.text();
       }},
      {{.name = "bos",
        .placeholder = "TOKEN",
        .help = "before each document: auto, none or a token (default: as the reference does)",
        .effect = Effect::ids},
       [](Value value, Out out) { out.bos = value.text(); }},
      {{.name = "eos",
        .placeholder = "TOKEN",
        .help = "after each document: auto, none or a token (default: the tokenizer's)",
        .effect = Effect::ids},
       [](Value value, Out out) { out.eos = value.text(); }},
      {{.name = "encoder",
        .placeholder = "NAME",
        .help =
            "auto, plain, library, or a kernel of the tuned encoder: portable, avx2 or avx512; all "
            "give the same ids",
        .default_value = "auto",
        .choices = {"portable", "avx2", "avx512", "plain", "library", "auto"},
        .effect = Effect::none},
       store_encoder},
      {{.name = "template",
        .type = ValueType::path,
        .placeholder = "NAME",
        .help =
            "read records as conversations, by auto (the model's own template), a .jinja or JSON "
            "file, or a built-in template such as qwen3; the flags below need it",
        .choices = template_names(),
        .effect = Effect::ids},
       [](Value value, Out out) { out.chat.emplace().definition = load_template(value.text()); }},
      {{.name = "media-dir",
        .type = ValueType::folder,
        .placeholder = "DIR",
        .help = "where the paths of media start (default: each input's folder)",
        .effect = Effect::none},
       [](Value value, Out out) { out.media_folder = value.text(); }},
  };
  return rows;
}

void refuse_chat_options(const OptionValues& values) {
  const auto refuse_if_given = [&](std::string_view name) {
    if (values.is_given(name))
      throw UsageError("--{} is for conversations; give --template too", name);
  };
  for (const auto& row : chat_rows()) refuse_if_given(row.option.name);
  refuse_if_given("media-dir");
}

void refuse_text_options(const OptionValues& values, const LengthLimit& limit) {
  for (const char* name : {"field", "text-pattern", "document", "separator"}) {
    if (!values.is_given(name)) continue;
    throw UsageError(
        "--{} is for plain documents; with --template, name fields with "
        "--prompt-field and its like",
        name);
  }
  if (limit.overlong == Overlong::split) {
    throw UsageError("a conversation cannot be split; give --overlong truncate or drop");
  }
}

void note_given_pixels(const OptionValues& values, ChatOptions& chat) {
  const auto given = [&](const std::string& kind, PixelRange range) {
    return PixelRange{values.is_given(kind + "-min-pixels") ? range.min : 0,
                      values.is_given(kind + "-max-pixels") ? range.max : 0};
  };
  chat.given_image_pixels = given("image", chat.limits.image);
  chat.given_video_pixels = given("video", chat.limits.video);
}

}  // namespace

OptionTable model_option_table() {
  OptionTable table = table_of(model_rows());
  const OptionTable of_tokenizer =
      join_tables({table_of(tokenizer_rows()), table_of(length_rows())});
  table.insert(table.begin() + 1, of_tokenizer.begin(), of_tokenizer.end());
  return join_tables({table_of(selection_rows()), table, table_of(chat_rows())});
}

void store_model_values(const OptionValues& values, ModelOptions& options) {
  store_values(model_rows(), values, options);
  store_values(length_rows(), values, options.limit);
  store_values(selection_rows(), values, options.selection);
  store_values(tokenizer_rows(), values, options.tokenizing);
  if (options.chat) store_values(chat_rows(), values, *options.chat);
}

ModelOptions read_model_options(const OptionValues& values) {
  values.require("tokenizer");
  ModelOptions options;
  store_model_values(values, options);
  check_length_options(values, options.limit);
  check_selection_options(values, options.selection);
  if (!options.chat) {
    refuse_chat_options(values);
    return options;
  }
  refuse_text_options(values, options.limit);
  options.chat->seed = options.selection.seed;
  note_given_pixels(values, *options.chat);
  for (const char* name : {"template-var", "answer-start", "answer-end", "close-answers"}) {
    if (!values.is_given(name) || options.chat->is_jinja()) continue;
    throw UsageError("--{} is for Jinja templates; give --template auto or a .jinja file", name);
  }
  if (options.chat->mask_history && options.chat->train_on_prompt) {
    throw UsageError("--mask-history and --train-on-prompt exclude each other; give one");
  }
  add_template_tokens(options.chat->definition, options.tokenizing);
  return options;
}

}  // namespace tokenmill
