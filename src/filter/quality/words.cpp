#include "filter/quality/words.hpp"

#include "core/numbers.hpp"

namespace tokenmill {

void Words::reset(size_t text_bytes) {
  if (const size_t capacity = narrow<uint32_t>(text_bytes + 2 * kPadding);
      capacity > byte_pages_.size()) {
    byte_pages_.resize(capacity);
    start_pages_.resize(capacity * sizeof(uint32_t));
  }
  bytes_ = byte_pages_.data() + kPadding;
  starts_ = reinterpret_cast<uint32_t*>(start_pages_.data());
  size_ = end_ = symbols_ = without_letters_ = bytes_not_counted_ = 0;
}

void Words::add(std::string_view token) {
  unsigned of_all = ~0U;
  unsigned of_any = 0;
  size_t length = 0;
  for (std::string_view rest = token; !rest.empty(); ++length) {
    const unsigned classes = classes_->of(take_character(rest));
    of_all &= classes;
    of_any |= classes;
  }
  const bool is_symbol = (of_all & CharacterClasses::kSymbol) != 0;
  symbols_ += is_symbol ? 1 : 0;
  without_letters_ += (of_any & CharacterClasses::kLetter) == 0 ? 1 : 0;
  bytes_not_counted_ += token.size() - (is_symbol ? 0 : length);
  close_token(token.copy(bytes_ + end_, token.size()));
}

}  // namespace tokenmill
