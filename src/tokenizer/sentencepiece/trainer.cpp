#include "tokenizer/trainer.hpp"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <vector>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

// The library's memory per distinct word and per character in it: a symbol for every pair seen, and
// a tree node for every occurrence. Random Chinese is the worst case, since nearly every pair is
// new.
constexpr uint64_t kMemoryPerWord = 400;
constexpr uint64_t kMemoryPerCharacter = 500;

// Text without spaces is cut into words of about this many bytes.
constexpr size_t kMaxWordBytes = 256;

using WordCount = std::pair<const std::string, uint64_t>;

// Feeds the library lines of "word, tab, count".
class WordLines final : public sentencepiece::SentenceIterator {
 public:
  // Sorted, so that the model does not depend on the order of a hash table.
  explicit WordLines(const std::unordered_map<std::string, uint64_t>& counts) {
    for (const WordCount& word : counts) words_.push_back(&word);
    std::sort(words_.begin(), words_.end(), [](auto* a, auto* b) { return *a < *b; });
    format_line();
  }

  [[nodiscard]] bool done() const override { return next_ == words_.size(); }
  void Next() override {
    ++next_;
    format_line();
  }
  [[nodiscard]] const std::string& value() const override { return line_; }
  [[nodiscard]] sentencepiece::util::Status status() const override { return {}; }

 private:
  void format_line() {
    if (next_ < words_.size()) {
      line_ = fmt::format("{}\t{}", words_[next_]->first, words_[next_]->second);
    }
  }

  std::vector<const WordCount*> words_;
  size_t next_ = 0;
  std::string line_;
};

bool is_control(char byte) { return static_cast<unsigned char>(byte) < ' '; }

// The number that follows `lead` in one of the library's messages.
std::optional<uint64_t> number_after(const std::string& message, std::string_view lead) {
  const size_t at = message.find(lead);
  if (at == std::string::npos) return {};
  return std::stoull(message.substr(at + lead.size()));
}

[[noreturn]] void throw_training_error(const std::string& message, uint64_t vocab_size, bool full) {
  if (const auto most = number_after(message, "value <= ")) {
    throw Error("the sample has too little text for {}; use --vocab-size {} or less, or {}",
                format_count(vocab_size, "piece"), *most,
                full ? "a higher --memory-limit" : "more text");
  }
  if (const auto least = number_after(message, fmt::format("required_chars. {} vs ", vocab_size))) {
    throw Error("the sample's characters alone need {}; use a --vocab-size well above that",
                format_count(*least, "piece"));
  }
  throw Error("libsentencepiece cannot train on this sample: {}", message);
}

}  // namespace

uint64_t Trainer::fixed_memory(uint64_t vocab_size) { return 8 * kMiB + 512 * vocab_size; }

// As in the library, a word is a run of spaces plus the text up to the next space. Control
// characters end a word and are left to byte fallback.
void Trainer::add(std::string_view text) {
  while (!text.empty() && !full_) {
    size_t end = std::min({text.find_first_not_of(' '), text.size(), kMaxWordBytes});
    while (end < text.size() && text[end] != ' ' && !is_control(text[end]) &&
           (end < kMaxWordBytes || is_continuation(text[end]))) {
      ++end;
    }
    // The library puts a space before each word that it is given.
    const size_t start = text.front() == ' ' ? 1 : 0;
    if (end > start) add_word(text.substr(start, end - start));
    text.remove_prefix(std::max<size_t>(end, 1));
  }
}

void Trainer::add_word(std::string_view word) {
  const auto [entry, is_new] = counts_.try_emplace(std::string(word), 0);
  ++entry->second;
  if (!is_new) return;
  const auto characters =
      word.size() - static_cast<size_t>(std::count_if(word.begin(), word.end(), is_continuation));
  const uint64_t cost = kMemoryPerWord + kMemoryPerCharacter * characters;
  full_ = cost > spare_;
  spare_ = saturating_sub(spare_, cost);
  if (full_) counts_.erase(entry);
}

std::string Trainer::train(uint64_t vocab_size) const {
  if (counts_.empty()) throw Error("the inputs hold no text to train on; check them and --field");
  const std::unordered_map<std::string, std::string> settings{
      {"model_type", "bpe"},
      {"vocab_size", std::to_string(vocab_size)},
      {"input_format", "tsv"},
      {"normalization_rule_name", "identity"},
      {"remove_extra_whitespaces", "false"},
      {"allow_whitespace_only_pieces", "true"},
      {"split_digits", "true"},
      {"byte_fallback", "true"},
      {"num_threads", "1"},
      {"minloglevel", "3"},
  };
  WordLines lines(counts_);
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, &lines, &model);
  if (!status.ok()) throw_training_error(status.ToString(), vocab_size, full_);
  return model;
}

}  // namespace tokenmill
