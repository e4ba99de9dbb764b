#include "document/media/embedded_images.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "core/hash.hpp"
#include "core/media_reference.hpp"
#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"
#include "document/chat/chat_document_builder.hpp"

namespace tokenmill {
namespace {

constexpr uint8_t kPaddingDigit = 64;
constexpr uint8_t kNoDigit = 65;

// Of the usual alphabet, and of the one for URLs.
constexpr std::array<uint8_t, 256> kBase64Digits = [] {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  std::array<uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (size_t i = 0; i < kAlphabet.size(); ++i) {
    digits.at(static_cast<unsigned char>(kAlphabet[i])) = static_cast<uint8_t>(i);
  }
  digits['-'] = digits['+'];
  digits['_'] = digits['/'];
  return digits;
}();

uint8_t digit_of(char letter) { return kBase64Digits[static_cast<unsigned char>(letter)]; }

// Line ends are skipped, and the padding is optional.
std::optional<std::string> decode_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("= \r\n") + 1);
  std::string bytes(text.size() / 4 * 3 + 2, '\0');
  size_t size = 0;
  uint32_t bits = 0;
  unsigned held = 0;
  for (const char letter : text) {
    const uint8_t digit = digit_of(letter);
    if (digit >= kPaddingDigit) {
      if (letter == '\n' || letter == '\r' || letter == ' ') continue;
      return {};
    }
    bits = bits << 6U | digit;
    if ((held += 6) >= 8) bytes[size++] = static_cast<char>(bits >> (held -= 8));
  }
  if (held == 6) return {};
  bytes.resize(size);
  return bytes;
}

// Takes one JSON escape from `rest`, if it stands for a character that base64 text can hold. JSON
// inside a JSON string has its slashes escaped twice.
std::optional<char> take_escape(std::string_view& rest) {
  constexpr auto kEscapes = std::to_array<std::pair<std::string_view, char>>(
      {{R"(\/)", '/'}, {R"(\\/)", '/'}, {R"(\\\/)", '/'}, {R"(\n)", '\n'}, {R"(\r)", '\r'}});
  for (const auto& [escape, letter] : kEscapes) {
    if (!rest.starts_with(escape)) continue;
    rest.remove_prefix(escape.size());
    return letter;
  }
  if (!rest.starts_with("\\u00") || rest.size() < 6) return {};
  uint8_t code = 0;
  std::from_chars(&rest[4], rest.data() + 6, code, 16);
  if (kBase64Digits.at(code) == kNoDigit) return {};
  rest.remove_prefix(6);
  return static_cast<char>(code);
}

// Takes the base64 text at the start of `rest`, and gives it without its escapes.
void take_base64(std::string_view& rest, std::string& text) {
  text.clear();
  for (;;) {
    const auto plain =
        static_cast<size_t>(std::ranges::find(rest, kNoDigit, digit_of) - rest.begin());
    text += rest.substr(0, plain);
    rest.remove_prefix(plain);
    const std::optional<char> letter = rest.starts_with('\\') ? take_escape(rest) : std::nullopt;
    if (!letter) return;
    text += *letter;
  }
}

}  // namespace

std::string EmbeddedImages::content_of(const Image& image) {
  if (!image.is_base64) return std::string(image.data);
  if (std::optional<std::string> bytes = decode_base64(image.data)) return std::move(*bytes);
  throw BadRecord(Drop("bad_media"), "an image inside it is not valid base64; repair it");
}

// The parser does not tell where a string lay, so each run of base64 is found again by its hash.
void EmbeddedImages::index_base64(const SourceSpan& span) {
  constexpr size_t kShortestImage = 32;
  std::string text;
  for (std::string_view rest = span.bytes; !rest.empty();) {
    const size_t start = span.bytes.size() - rest.size();
    take_base64(rest, text);
    if (text.size() >= kShortestImage) {
      Found found{span.place, span.bytes.size() - rest.size() - start};
      found.place.start += start;
      base64_by_hash_.emplace(hash_bytes(text), found);
    }
    if (!rest.empty()) rest.remove_prefix(1);
  }
}

std::optional<EmbeddedImages::Found> EmbeddedImages::find(const Image& image) {
  if (!image.is_base64) {
    const auto span = std::ranges::find(spans_, image.data, &SourceSpan::bytes);
    if (span == spans_.end()) return {};
    return Found{span->place, span->bytes.size()};
  }
  if (!std::exchange(is_indexed_, true)) {
    for (const SourceSpan& span : spans_) index_base64(span);
  }
  const auto found = base64_by_hash_.find(hash_bytes(image.data));
  return found != base64_by_hash_.end() ? std::optional(found->second) : std::nullopt;
}

std::string EmbeddedImages::reference_to(const Image& image, std::string_view content) {
  const std::optional<Found> found = find(image);
  if (!found) {
    throw CopyNeeded(
        "it has an image inside that a trainer cannot read directly, since the file is compressed "
        "or "
        "remote, or stores the image in pieces; give --copy-media, which writes such images into "
        "the "
        "dataset");
  }
  const auto& [place, length] = *found;
  if (place.decompressed_size > kMaxPage) {
    throw CopyNeeded(
        "it has an image inside a compressed page of {}, which a trainer would decompress for each "
        "image; give --copy-media, which writes such images into the dataset",
        format_size(place.decompressed_size));
  }
  const std::string range =
      place.codec.empty()
          ? fmt::format("offset={}&size={}", place.offset + place.start, length)
          : fmt::format("offset={}&size={}&codec={}&page_size={}&start={}&length={}", place.offset,
                        place.size, place.codec, place.decompressed_size, place.start, length);
  return fmt::format("{}{}{}&xxh3={}", kInputScheme, range,
                     image.is_base64 ? "&encoding=base64" : "", format_hash(hash_bytes(content)));
}

}  // namespace tokenmill
