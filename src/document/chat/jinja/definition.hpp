#pragma once

// A Jinja template as a job records it: the member "jinja" of ChatOptions::definition.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/tokenizer_file.hpp"
#include "document/chat/chat_options.hpp"

namespace tokenmill {

struct JinjaDefinition {
  /// The definition must be of a Jinja template.
  static JinjaDefinition of(const std::string& definition);

  /// Unset for --template auto, until the model's folder has been read.
  std::optional<std::string> source;
  /// Takes the place of `source` for a record with tools.
  std::optional<std::string> tool_use;
  /// The eos_token_id of generation_config.json.
  std::vector<uint32_t> eos_ids;
};

/// The definition for a value of --template that is "auto" or names a Jinja file, and otherwise
/// unset. Throws UsageError.
std::optional<std::string> load_jinja_template(const std::string& name_or_file);

/// Adds to `options.definition` what comes from the model's folder: the template itself for "auto",
/// and the tokens that end an answer or stand for media.
void complete_jinja_template(const fs::path& folder, ChatOptions& options);

/// `files`, with the definition's templates in place of those of the model's folder.
std::vector<TokenizerFile> with_jinja_template(std::span<const TokenizerFile> files,
                                               const std::string& definition);

}  // namespace tokenmill
