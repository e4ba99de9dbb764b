#include "tokenizer/split/regex_encoding.hpp"

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace tokenmill {
namespace {

// Oniguruma keeps pointers into character classes, and its callbacks take no context. The classes
// therefore live in this singleton, numbered above Oniguruma's own.
class RegexClasses {
 public:
  struct Class {
    CharacterSet set;
    std::vector<OnigCodePoint> ranges;  // Their number, then the first and last of each.
  };

  static RegexClasses& all() {
    static RegexClasses classes;
    return classes;
  }

  int number_of(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (numbers_.contains(name)) return numbers_[name];
    Class made = class_named(name);
    if (made.set.edges().empty()) return ONIGERR_INVALID_CHAR_PROPERTY_NAME;
    const int number = kFirstNumber + static_cast<int>(numbers_.size());
    named_[static_cast<OnigCtype>(number)] = std::move(made);
    return numbers_[name] = number;
  }

  /// Null for the classes that do not depend on the Unicode version.
  const Class* find(OnigCtype number, Dialect dialect) {
    if (number == ONIGENC_CTYPE_SPACE) return &white_;
    if (number == ONIGENC_CTYPE_DIGIT) return &digits_;
    if (number == ONIGENC_CTYPE_WORD) return &words_[static_cast<size_t>(dialect)];
    const std::scoped_lock lock(mutex_);
    return named_.contains(number) ? &named_[number] : nullptr;
  }

 private:
  static constexpr int kFirstNumber = 100'000;

  static Class class_named(const std::string& name) {
    const auto named = CharacterSet::named;
    // "C" includes the unassigned code points, for which there is no table.
    CharacterSet set = name == "C" ? CharacterSet() : named(name);
    std::vector<OnigCodePoint> ranges{static_cast<OnigCodePoint>(set.edges().size() / 2)};
    for (const char32_t edge : set.edges()) ranges.push_back(edge - (ranges.size() % 2 == 0));
    return {std::move(set), std::move(ranges)};
  }

  std::mutex mutex_;
  std::map<std::string, int> numbers_;
  std::map<OnigCtype, Class> named_;
  Class white_ = class_named("white");
  Class digits_ = class_named("Nd");
  std::array<Class, 2> words_{class_named("oniguruma word"), class_named("rust word")};
};

int property_number(OnigEncoding /*encoding*/, OnigUChar* begin, OnigUChar* end) {
  std::string name = lowercase_ascii(std::string(begin, end));
  if (name.empty() || name[0] < 'a' || name[0] > 'z') return ONIGERR_INVALID_CHAR_PROPERTY_NAME;
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return RegexClasses::all().number_of(name);
}

// Outside brackets Oniguruma uses its own Latin-1 table, in which "²" is a word character.
template <Dialect Of>
int is_in_class(OnigCodePoint code, OnigCtype number) {
  const auto* found = RegexClasses::all().find(number, Of);
  if (found == nullptr ||
      (Of == Dialect::oniguruma && code < 256 && number <= ONIGENC_CTYPE_ASCII)) {
    return OnigEncodingUTF8.is_code_ctype(code, number);
  }
  return found->set.has(code) ? 1 : 0;
}

template <Dialect Of>
int ranges_of_class(OnigCtype number, OnigCodePoint* first_wide, const OnigCodePoint** ranges) {
  const auto* found = RegexClasses::all().find(number, Of);
  if (found == nullptr) return OnigEncodingUTF8.get_ctype_code_range(number, first_wide, ranges);
  *first_wide = 0x80;
  *ranges = found->ranges.data();
  return ONIG_NORMAL;
}

template <Dialect Of>
OnigEncodingType encoding_for() {
  OnigEncodingType encoding = OnigEncodingUTF8;
  encoding.property_name_to_ctype = property_number;
  encoding.is_code_ctype = is_in_class<Of>;
  encoding.get_ctype_code_range = ranges_of_class<Of>;
  return encoding;
}

}  // namespace

OnigEncoding regex_encoding(Dialect dialect) {
  static std::array encodings{encoding_for<Dialect::oniguruma>(), encoding_for<Dialect::rust>()};
  static const int status = [] {
    std::array used{&encodings[0], &encodings[1]};
    return onig_initialize(used.data(), used.size());
  }();
  if (status != ONIG_NORMAL) throw Error("Oniguruma does not start (error {})", status);
  return &encodings[static_cast<size_t>(dialect)];
}

}  // namespace tokenmill
