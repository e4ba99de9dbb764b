#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokenmill/core/length_limit.hpp"
#include "tokenmill/core/token_sink.hpp"
#include "tokenmill/input/input_list.hpp"
#include "tokenmill/input/read_options.hpp"
#include "tokenmill/tokenizer/options.hpp"

namespace tokenmill {

/// What decides the ids of a text.
struct Tokenizing {
  uint64_t model_hash = 0;
  TokenizerOptions options;
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
  LengthLimit limit;
};

/// Reads them back from JobIdentity::options_json.
TokenizerOptions tokenizer_options_in(const std::string& options_json);

/// What makes two runs the same job: the tokenizer, the options that decide content, and the names
/// of the inputs below the folder that they share, so that a corpus may be moved.
class JobIdentity {
 public:
  /// `inputs` must outlive this.
  JobIdentity(const Tokenizing& tokenizing, const ReadOptions& reading, const InputList& inputs);

  /// The tokenizer's hash and the options, as one line of JSON.
  [[nodiscard]] const std::string& options_json() const { return options_json_; }

  /// A hash of all of it, which each shard carries.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }

  /// Writes the options, then a line for each input.
  void save(const fs::path& path) const;

  /// Whether `path` is a file that `save` wrote, for any job.
  static bool is_saved_at(const fs::path& path);

  /// How the job saved at `path` differs from this one, as "was made with ...", if it does.
  [[nodiscard]] std::optional<std::string> difference_from(const fs::path& path) const;

 private:
  [[nodiscard]] std::string absolute_path(uint64_t input) const;
  [[nodiscard]] std::string input_line(uint64_t input) const;

  const InputList& inputs_;
  fs::path current_folder_;
  size_t shared_prefix_ = 0;
  std::string options_json_;
  uint64_t fingerprint_ = 0;
};

}  // namespace tokenmill
