// The options in a job's identity. Format version 1 records a fixed set of keys, always. Any later
// option is recorded under its name, and only when it is not at its default. So adding an option
// to the table does not change the identity of any existing job.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "document/document_builder.hpp"
#include "input/read_options.hpp"
#include "options/option_values.hpp"

namespace tokenmill {

/// What decides the documents of a job, apart from its inputs.
struct SavedOptions {
  uint64_t model_hash = 0;
  TokenizerOptions tokenizing;
  ReadOptions reading;
  DocumentRules rules;
  /// Tokenizer::settings_hash.
  std::optional<uint64_t> settings_hash = std::nullopt;

  /// The rules for loading the dataset's copy of its tokenizer.
  [[nodiscard]] TokenizerRules tokenizer_rules() const {
    return settings_hash ? TokenizerRules::current : TokenizerRules::first_release;
  }
};

/// `given` has the options that are not at their defaults; the later ones are taken from it.
std::string options_json(const SavedOptions& job, const RecordedOptions& given = {});

/// Reads the options of a shard back.
SavedOptions read_saved_options(const std::string& json);
/// Only the hash and the tokenizer's options, which are all that a merged dataset is sure to have.
SavedOptions read_saved_tokenizing(const std::string& json);

/// How the ids of a dataset with the options `saved` would mean something else, if they would.
std::optional<std::string> token_difference(const std::string& saved, const std::string& current);

/// The same for the vocabulary alone, whatever the template, BOS and EOS. One may have added tokens
/// after those of the other.
std::optional<std::string> vocabulary_difference(const std::string& saved,
                                                 const std::string& current);

/// Whether version 1 has a key for this option. These never change.
bool is_version_1_option(std::string_view name);

}  // namespace tokenmill
