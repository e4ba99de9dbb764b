#include <oniguruma.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string>

#include "core/numbers.hpp"
#include "tokenizer/split/matcher.hpp"
#include "tokenizer/split/regex_encoding.hpp"

namespace tokenmill {
namespace {

// Scans a pattern once. Rejects constructs that depend on the installed Oniguruma's Unicode tables
// or syntax, and translates the Rust dialect's anchors to Oniguruma's.
class PatternCheck {
 public:
  PatternCheck(std::string_view pattern, Dialect dialect) : rest_(pattern), dialect_(dialect) {
    while (!rest_.empty()) step();
  }

  [[nodiscard]] const std::string& translated() const { return translated_; }

 private:
  static constexpr size_t kNever = SIZE_MAX;

  void step() {
    const char first = rest_[0];
    const std::string_view taken = rest_.substr(0, first == '\\' ? 2 : 1);
    const bool rust = dialect_ == Dialect::rust;
    if (first == '\\') refuse_if(one_of(taken.back(), rust ? "XyYZhHK<>" : "XyY"), taken);
    if (groups_ >= any_case_from_) {
      refuse_if(static_cast<unsigned char>(first) >= 0x80 ||
                    (first == '\\' && one_of(taken.back(), "pPxuo01234567")),
                "(?i) over more than ASCII");
    }
    if (brackets_ > 0) {
      refuse_if(rest_.starts_with("[:"), "a POSIX class");
      refuse_if(rust && (rest_.starts_with("--") || rest_.starts_with("~~")), rest_.substr(0, 2));
    }
    if (first == '[') ++brackets_;
    if (first == ']' && brackets_ > 0) --brackets_;
    if (brackets_ == 0 && first == '(') open_group();
    if (brackets_ == 0 && first == ')' && groups_ > 0 && --groups_ < any_case_from_) {
      any_case_from_ = kNever;
    }
    const bool anchor = rust && brackets_ == 0 && one_of(first, "^$");
    translated_ += !anchor ? taken : (first == '^' ? "\\A" : "\\z");
    rest_.remove_prefix(taken.size());
  }

  void open_group() {
    ++groups_;
    if (!rest_.starts_with("(?")) return;
    const std::string_view flags = rest_.substr(2, rest_.find_first_not_of("imsxUuR-", 2) - 2);
    refuse_if(dialect_ == Dialect::rust && !flags.empty() && flags != "i",
              "(?" + std::string(flags) + ")");
    if (flags.find('i') == std::string_view::npos) return;
    const bool scoped = rest_.substr(2 + flags.size()).starts_with(':');
    any_case_from_ = std::min(any_case_from_, scoped ? groups_ : groups_ - 1);
  }

  static bool one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

  static void refuse_if(bool found, std::string_view what) {
    if (found) throw Error("{} in a pattern is not implemented", what);
  }

  std::string_view rest_;
  Dialect dialect_;
  std::string translated_;
  size_t brackets_ = 0;
  size_t groups_ = 0;
  size_t any_case_from_ = kNever;  // The depth of groups from which case is ignored.
};

std::string oniguruma_message(int code, OnigErrorInfo* detail = nullptr) {
  std::array<OnigUChar, ONIG_MAX_ERROR_MESSAGE_LEN> text{};
  return {text.begin(), text.begin() + onig_error_code_to_str(text.data(), code, detail)};
}

const OnigUChar* oniguruma_bytes(const char* at) { return reinterpret_cast<const OnigUChar*>(at); }

class RegexMatcher final : public Matcher {
 public:
  RegexMatcher(std::string_view pattern, Dialect dialect) {
    const std::string translated = PatternCheck(pattern, dialect).translated();
    if (dialect == Dialect::rust) {
      syntax_.op2 |= ONIG_SYN_OP2_PLUS_POSSESSIVE_INTERVAL | ONIG_SYN_OP2_OPTION_PERL;
    }
    OnigRegex regex = nullptr;
    OnigErrorInfo detail{};
    const int status = onig_new(&regex, oniguruma_bytes(translated.data()),
                                oniguruma_bytes(translated.data() + translated.size()),
                                ONIG_OPTION_NONE, regex_encoding(dialect), &syntax_, &detail);
    if (status != ONIG_NORMAL) {
      throw Error("the pattern {} is wrong or not implemented ({})", printable(pattern),
                  oniguruma_message(status, &detail));
    }
    regex_.reset(regex);
  }

  std::optional<Match> find(std::string_view text, size_t from, Workspace& work) const override {
    const std::unique_ptr<OnigMatchParam, void (*)(OnigMatchParam*)> limits(onig_new_match_param(),
                                                                            onig_free_match_param);
    const std::unique_ptr<OnigRegion, void (*)(OnigRegion*)> region(
        onig_region_new(), [](OnigRegion* done) { onig_region_free(done, 1); });
    if (!limits || !region) throw std::bad_alloc();
    const uint64_t steps =
        kFreeSteps + saturating_sub(work.budget.limit, work.budget.used) / kStepBytes;
    onig_set_match_stack_limit_size_of_match_param(
        limits.get(), static_cast<unsigned>(std::min<uint64_t>(steps, INT_MAX)));

    const OnigUChar* const begin = oniguruma_bytes(text.data());
    const OnigUChar* const end = begin + narrow<int>(text.size());
    const int found = onig_search_with_param(regex_.get(), begin, end, begin + from, end,
                                             region.get(), ONIG_OPTION_NONE, limits.get());
    if (found == ONIG_MISMATCH) return {};
    if (found == ONIGERR_MATCH_STACK_LIMIT_OVER) {
      throw MemoryShortage("", work.budget.used + 2 * kStepBytes * std::max(text.size(), steps));
    }
    if (found < 0) {
      throw Error("the tokenizer's pattern fails on a text ({}); check the pattern",
                  oniguruma_message(found));
    }
    return Match{static_cast<size_t>(region->beg[0]), static_cast<size_t>(region->end[0])};
  }

 private:
  // The memory per backtracking step, including room for the stack to double.
  static constexpr uint64_t kStepBytes = 128;
  static constexpr uint64_t kFreeSteps = 2048;

  OnigSyntaxType syntax_ = OnigSyntaxOniguruma;
  std::unique_ptr<OnigRegexType, void (*)(OnigRegex)> regex_{nullptr, onig_free};
};

}  // namespace

MatcherPtr compile_regex(std::string_view pattern, Dialect dialect) {
  return std::make_unique<RegexMatcher>(pattern, dialect);
}

}  // namespace tokenmill
