#include "tokenizer/split/kinds.hpp"

namespace tokenmill::kinds {

const CodePointTable& table() {
  static const CodePointTable made = [] {
    CodePointTable kinds;
    const auto named = CharacterSet::named;
    kinds.assign(named("Ll"), lower);
    kinds.assign(named("Lu") | named("Lt"), upper);
    kinds.assign(named("Lm") | named("Lo"), caseless);
    kinds.assign(named("M"), mark);
    kinds.assign(named("N"), number);
    kinds.assign(named("P") | named("S"), other_symbol);
    kinds.assign(named("white"), other_white);
    for (char32_t ascii = 0; ascii < 0x80; ++ascii) {
      if (kinds[ascii] == other_symbol) kinds.assign(ascii, ascii_symbol);
      if (kinds[ascii] == other_white) kinds.assign(ascii, ascii_white);
    }
    kinds.assign(CharacterSet::of("\r\n"), line_end);
    kinds.assign(' ', space);
    kinds.assign('\'', apostrophe);
    kinds.assign('/', slash);
    return kinds;
  }();
  return made;
}

CharacterSet bloom_delimiters() { return CharacterSet::of("(|).,!?…。，、।۔،"); }

CharacterSet deepseek_cjk() { return CharacterSet({0x3040, 0x3100, 0x4E00, 0x9FA6}); }

}  // namespace tokenmill::kinds
