#include "tokenizer/split/kinds.hpp"

namespace tokenmill::kinds {

const CodePointTable& table() {
  static const CodePointTable made = [] {
    CodePointTable kinds;
    const auto named = CharacterSet::named;
    kinds.paint(named("Ll"), lower);
    kinds.paint(named("Lu") | named("Lt"), upper);
    kinds.paint(named("Lm") | named("Lo"), caseless);
    kinds.paint(named("M"), mark);
    kinds.paint(named("N"), number);
    kinds.paint(named("P") | named("S"), wide_sign);
    kinds.paint(named("white"), wide_white);
    for (char32_t ascii = 0; ascii < 0x80; ++ascii) {
      if (kinds[ascii] == wide_sign) kinds.paint(ascii, narrow_sign);
      if (kinds[ascii] == wide_white) kinds.paint(ascii, narrow_white);
    }
    kinds.paint(CharacterSet::of("\r\n"), line_end);
    kinds.paint(' ', space);
    kinds.paint('\'', apostrophe);
    kinds.paint('/', slash);
    return kinds;
  }();
  return made;
}

CharacterSet bloom_delimiters() { return CharacterSet::of("(|).,!?…。，、।۔،"); }

CharacterSet deepseek_cjk() { return CharacterSet({0x3040, 0x3100, 0x4E00, 0x9FA6}); }

}  // namespace tokenmill::kinds
