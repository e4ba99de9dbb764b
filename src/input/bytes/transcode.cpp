#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "input/bytes/byte_source.hpp"
#include "input/read_options.hpp"

namespace tokenmill {
namespace {

// Null if iconv does not know the encoding. After "//" would come ways to lose text in silence.
std::shared_ptr<void> open_converter(const std::string& encoding) {
  if (encoding.empty() || encoding.find("//") != std::string::npos) return nullptr;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return nullptr;
  return {converter, iconv_close};
}

// Moves both spans on, and returns errno or zero. With no input it flushes what is held back.
int convert_some(void* converter, std::span<char>& in, std::span<char>& out) {
  char* from = in.data();
  char* to = out.data();
  size_t unread = in.size();
  size_t space = out.size();
  const size_t status = iconv(converter, in.empty() ? nullptr : &from, &unread, &to, &space);
  in = in.last(unread);
  out = out.last(space);
  return status == SIZE_MAX ? errno : 0;
}

}  // namespace

bool is_known_encoding(const std::string& name) { return open_converter(name) != nullptr; }

ByteSource transcode(const std::string& encoding, Lookahead& encoded) {
  const std::shared_ptr<void> converter = open_converter(encoding);
  if (!converter) throw Error("iconv does not know the encoding {}; see iconv --list", encoding);
  size_t unit = 1;
  if (encoding.starts_with("UTF-16") || encoding.starts_with("UCS-2")) unit = 2;
  if (encoding.starts_with("UTF-32") || encoding.starts_with("UCS-4")) unit = 4;

  return [converter, unit, &encoded](std::span<char> buffer) {
    for (size_t wanted = 1;;) {
      const std::span<char> held = encoded.peek(wanted);
      std::span<char> in = held;
      std::span<char> out = buffer.first(buffer.size() - 1);
      const int error = convert_some(converter.get(), in, out);
      encoded.take(held.size() - in.size());
      if (error == EILSEQ || (error == EINVAL && held.size() < wanted)) {
        encoded.take(std::min(error == EILSEQ ? unit : in.size(), in.size()));
        out.front() = '\xFF';
        return buffer.size() - out.size();
      }
      if (const size_t given = buffer.size() - 1 - out.size(); given > 0 || held.empty())
        return given;
      wanted = in.size() + 1;
    }
  };
}

std::vector<std::string> single_byte_table(const std::string& encoding) {
  const std::shared_ptr<void> converter = open_converter(encoding);
  std::vector<std::string> table;
  for (size_t value = 0; value < 256 && converter; ++value) {
    auto byte = static_cast<char>(value);
    std::array<char, 16> buffer{};
    std::span<char> in(&byte, 1);
    std::span<char> out = buffer;
    const int error = convert_some(converter.get(), in, out);
    const std::string text(buffer.data(), buffer.size() - out.size());
    const bool fits =
        value < 0x80 ? text == std::string(1, byte) : !text.empty() && text.size() <= 3;
    if (!fits && (error != EILSEQ || value < 0x80)) return {};
    table.push_back(fits ? text : "\xFF");
  }
  return table;
}

}  // namespace tokenmill
