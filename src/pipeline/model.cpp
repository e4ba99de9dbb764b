#include "pipeline/model.hpp"

#include <optional>

#include "document/chat/chat_document_builder.hpp"
#include "document/chat/jinja/definition.hpp"

namespace tokenmill {

namespace {

bool current_rules_differ(const ModelOptions& options) {
  try {
    return Tokenizer(TokenizerSource::find(options.tokenizer), options.tokenizing)
        .settings_hash()
        .has_value();
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return true;  // They refuse a setting that the first release ignored.
  }
}

}  // namespace

std::vector<TokenizerFile> Model::files_to_copy() const {
  const std::span<const TokenizerFile> files = tokenizer->files();
  if (!rules.chat || !rules.chat->is_jinja()) return {files.begin(), files.end()};
  return with_jinja_template(files, rules.chat->definition);
}

ModelSource find_model(const World& world, const ModelOptions& options, TokenizerRules rules,
                       MemoryBudget& budget) {
  ModelSource source{{},
                     {{},
                      options.limit,
                      options.chat,
                      options.media_folder,
                      options.tokenizing.parse_special,
                      options.selection,
                      options.tokenizing.pattern_literals}};
  world.together([&] {
    source.tokenizer = TokenizerSource::find(options.tokenizer);
    // The current rules read the most files, and load_model tries them in either case.
    source.memory_to_load = source.tokenizer.memory_to_load();
    if (rules != TokenizerRules::current)
      source.tokenizer = TokenizerSource::find(options.tokenizer, rules);
    if (auto& chat = source.rules.chat) {
      const fs::path folder = source.tokenizer.model.parent_path();
      if (chat->is_jinja()) complete_jinja_template(folder, *chat);
      chat->set_processor(folder);
    }
  });
  source.memory_to_load = world.max(source.memory_to_load);
  budget.charge(source.memory_to_load + source.rules.fixed_memory());
  return source;
}

Model load_model(const World& world, const ModelOptions& options, const ModelSource& source,
                 MemoryBudget& budget) {
  Model model{nullptr, options.encoder, source.rules};
  uint64_t kept = 0;
  world.together([&] {
    if (source.tokenizer.rules != TokenizerRules::current) {
      model.has_old_ids = current_rules_differ(options);
      trim_heap();
    }
    const uint64_t before = resident_memory();
    const std::optional<ChatOptions>& chat = model.rules.chat;
    TokenizerOptions tokenizing = options.tokenizing;
    if (chat) add_template_tokens(chat->definition, tokenizing);
    model.tokenizer = std::make_unique<Tokenizer>(source.tokenizer, tokenizing);
    trim_heap();
    kept = saturating_sub(resident_memory(), before);
    model.rules.markers = chat ? choose_markers(*chat, *model.tokenizer, options.bos, options.eos)
                               : choose_markers(*model.tokenizer, options.bos, options.eos);
  });
  budget.refund(source.memory_to_load);
  budget.charge(world.max(kept));
  world.together([&] { budget.check(); });
  return model;
}

}  // namespace tokenmill
