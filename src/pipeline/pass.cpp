#include "pipeline/pass.hpp"

#include <optional>
#include <string>
#include <utility>

#include "checkpoint/input_names.hpp"
#include "checkpoint/job_options.hpp"
#include "document/chat/chat_check.hpp"
#include "document/chat/jinja/comparison.hpp"
#include "filter/selection_check.hpp"
#include "input/extra_fields.hpp"
#include "input/field_check.hpp"
#include "pipeline/hub_sources.hpp"
#include "pipeline/saved_options.hpp"
#include "pipeline/tokenizer_rules.hpp"

namespace tokenmill {

Pass prepare_pass(const Context& context, PassOptions options, bool goes_on) {
  const World& world = context.world;
  HubCommits commits;
  world.on_leader([&] {
    if (goes_on) commits = read_hub_commits(Layout(options.output.folder));
  });
  options.model.tokenizer = fetch_tokenizer(context, options.model.tokenizer, commits);
  const TokenizerRules rules =
      goes_on ? tokenizer_rules_for(world, options) : TokenizerRules::current;
  MemoryPlan memory(starting_budget(world, options.memory_limit));
  memory.budget().charge(memory_for(options.output.compression));

  // All large charges come before the first check, so that the limit which it names is enough.
  const ModelSource source = find_model(world, options.model, rules, memory.budget());
  Corpus corpus =
      list_corpus(context, options.corpus, options.output.folder, commits, memory.budget());
  // Only the model's folder tells whether a Jinja template takes media.
  corpus.reading.gives_spans = source.rules.chat && refers_to_inputs(*source.rules.chat);
  memory.charge_for_index(world, corpus.inputs, corpus.inputs.file_bytes(),
                          options.output.part_size);
  Model model = load_model(world, options.model, source, memory.budget());

  // A conversation's memory does not follow from its size.
  if (options.keeps_small_files && !model.rules.chat) {
    const uint64_t bytes =
        SmallFiles::memory_for(corpus.inputs, world.min(memory.budget().spare()), world.size());
    memory.budget().charge(bytes);
    if (bytes > 0) corpus.inputs.keep_small_files(bytes);
  }
  const RecordMemory records(memory.budget(), *model.tokenizer);
  probe_corpus(context, corpus, records);
  memory.charge_for_index(world, corpus.inputs, corpus.inputs.total_bytes(),
                          options.output.part_size);
  world.on_leader([&] {
    records.lend([&](uint64_t bytes) {
      check_field(corpus.inputs, corpus.reading, bytes);
      check_selection(corpus.inputs, corpus.reading, model.rules.selection, bytes);
    });
  });
  if (std::optional<ChatOptions>& chat = model.rules.chat) {
    bool has_pairs = false;
    world.on_leader([&] {
      records.lend([&](uint64_t bytes) {
        has_pairs = check_conversations(corpus.inputs, corpus.reading, *chat, bytes);
      });
      for (const std::string& note :
           notes_on_chat_options(options.model, *chat, chat->is_preference.value_or(has_pairs))) {
        context.console.message(note);
      }
      records.lend([&](uint64_t bytes) {
        const auto warning = compare_with_model_template(corpus.inputs, corpus.reading, model.rules,
                                                         *model.tokenizer, bytes);
        if (warning) context.console.message(*warning);
      });
    });
    chat->is_preference = chat->is_preference.value_or(world.max(has_pairs ? 1 : 0) != 0);
  }
  return {memory, std::move(corpus), std::move(model), std::move(commits)};
}

JobIdentity agree_on_identity(const World& world, const PassOptions& options, const Pass& pass) {
  const Tokenizer& tokenizer = *pass.model.tokenizer;
  std::string own;
  world.together([&] {
    RecordedOptions recorded = options.recorded;
    if (uses_file_names(pass.corpus.reading)) {
      recorded[kInputNamesKey] = {format_hash(hash_of_input_names(pass.corpus.inputs))};
    }
    own = options_json({model_hash_of(tokenizer.files()), options.model.tokenizing,
                        pass.corpus.reading, pass.model.rules, tokenizer.settings_hash()},
                       recorded);
  });
  std::string leaders = own;
  world.broadcast(leaders);
  std::optional<JobIdentity> identity;
  world.together([&] {
    if (own != leaders) {
      throw Error(
          "{} differs between rank 0 and rank {}; give every host the same file, and the same "
          "settings beside it",
          tokenizer.files().front().path.string(), world.rank());
    }
    identity.emplace(own, pass.corpus.inputs);
  });
  return identity.value();
}

}  // namespace tokenmill
