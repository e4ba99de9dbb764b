#include "tokenizer/formats/formats.hpp"

#include <algorithm>
#include <utility>

#include "core/failed_download.hpp"
#include "core/numbers.hpp"
#include "core/utf8.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

void refuse_bad_download(std::string_view start, const std::string& origin) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error("{} was saved as UTF-16; save it as UTF-8, or fetch it again", origin);
  }
  const std::string_view text = trimmed(skip_bom(start));
  if (is_lfs_pointer(text)) {
    throw Error("{} is a Git LFS pointer, not the model; fetch it with git lfs pull", origin);
  }
  if (is_web_page(text)) {
    throw Error("{} is a web page, not the model; download the raw file", origin);
  }
}

ModelFormat format_of_model(std::string_view start, const std::string& origin) {
  refuse_bad_download(start, origin);
  const std::string name = fs::path(origin).filename();
  const std::string_view text = trimmed(skip_bom(start));
  if (name.ends_with("vocab.txt")) return ModelFormat::vocab_txt;
  if (text.starts_with('{')) {
    if (name == "vocab.json") return ModelFormat::vocab_json;
    // A tekken.json under another name is recognized by its first key.
    const bool is_tekken =
        trimmed(text.substr(1)).starts_with(R"("config")") || name == "tekken.json";
    return is_tekken ? ModelFormat::tekken : ModelFormat::hugging_face;
  }

  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const std::string_view first = take_field(line);
  if (!parse_count(take_field(line)) || !take_field(line).empty())
    return ModelFormat::sentencepiece;
  if (parse_count(first)) return ModelFormat::youtokentome;
  return first.find_first_not_of(kBase64Digits) >= first.find('=') ? ModelFormat::tiktoken
                                                                   : ModelFormat::sentencepiece;
}

void read_model(ModelBytes model, LoadSettings settings, TokenizerSpec& spec) {
  switch (model.format) {
    case ModelFormat::hugging_face:
      return read_hugging_face(std::move(model.content), settings, spec);
    case ModelFormat::sentencepiece:
      return read_sentencepiece(model.content, settings, spec);
    case ModelFormat::tiktoken:
      return read_tiktoken(skip_bom(model.content), settings, spec);
    case ModelFormat::youtokentome:
      return read_youtokentome(skip_bom(model.content), settings.options, spec);
    case ModelFormat::tekken:
      return read_tekken(std::move(model.content), settings, spec);
    case ModelFormat::vocab_json:
      return read_vocab_json(std::move(model.content), skip_bom(model.merges), settings, spec);
    case ModelFormat::vocab_txt:
      return read_vocab_txt(skip_bom(model.content), settings, spec);
  }
}

std::string from_base64(std::string_view text) {
  const auto fail = [&] {
    return MalformedFile("\"{}\" is not base64", printable(text.substr(0, 40)));
  };
  const size_t digits = text.find_last_not_of('=') + 1;
  if (text.size() % 4 != 0 || text.size() > digits + 2) throw fail();
  std::string bytes;
  uint32_t bits = 0;
  unsigned held = 0;
  for (const char digit : text.substr(0, digits)) {
    const size_t value = kBase64Digits.find(digit);
    if (value == std::string_view::npos) throw fail();
    bits = bits << 6U | static_cast<uint32_t>(value);
    held += 6;
    if (held >= 8) bytes += static_cast<char>(bits >> (held -= 8));
  }
  return bytes;
}

std::string_view take_field(std::string_view& text) {
  const auto is_white = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const char* const begin = std::find_if_not(text.begin(), text.end(), is_white);
  const char* const end = std::find_if(begin, text.end(), is_white);
  text = {end, text.end()};
  return {begin, end};
}

std::vector<std::string_view> fields_of(std::string_view text) {
  std::vector<std::string_view> fields;
  for (std::string_view field; !(field = take_field(text)).empty();) fields.push_back(field);
  return fields;
}

}  // namespace tokenmill
