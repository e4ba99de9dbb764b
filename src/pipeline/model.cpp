#include "pipeline/model.hpp"

#include <optional>

namespace tokenmill {

ModelSource find_model(const World& world, const ModelOptions& options, MemoryBudget& budget) {
  ModelSource source{{}, {{}, options.limit, options.chat, options.media_folder}};
  world.together([&] {
    source.tokenizer = TokenizerSource::find(options.tokenizer);
    source.memory_to_load = source.tokenizer.memory_to_load();
    if (auto& chat = source.rules.chat) {
      chat->processor = read_processor(chat->definition, source.tokenizer.model.parent_path());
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
    const uint64_t before = resident_memory();
    model.tokenizer = std::make_unique<Tokenizer>(source.tokenizer, options.tokenizing);
    trim_heap();
    kept = saturating_sub(resident_memory(), before);
    const std::optional<ChatOptions>& chat = model.rules.chat;
    model.rules.markers = chat ? choose_markers(*chat, *model.tokenizer, options.bos, options.eos)
                               : choose_markers(*model.tokenizer, options.bos, options.eos);
  });
  budget.refund(source.memory_to_load);
  budget.charge(world.max(kept));
  world.together([&] { budget.check(); });
  return model;
}

}  // namespace tokenmill
