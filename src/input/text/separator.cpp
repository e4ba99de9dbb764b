#include "input/text/separator.hpp"

#include "core/utf8.hpp"

namespace tokenmill {

Separator::Separator(const ReadOptions& options) {
  switch (options.unit) {
    case DocumentUnit::line:
      text_ = "\n";
      break;
    case DocumentUnit::paragraph:
      text_ = "\n\n";
      break;
    case DocumentUnit::separated:
      append_text(options.separator, text_);
      break;
    case DocumentUnit::file:
      break;
  }
  has_plain_start_ = text_.size() > 1 && text_.find_first_of("\r\n") > 1;
}

size_t Separator::match(std::string_view bytes) const {
  std::string_view rest = bytes;
  char previous = 0;
  for (const char wanted : text_) {
    if (previous == '\n') rest = skip_bom(rest, 1);
    if (rest.starts_with("\r\n")) {
      if (rest.size() == bytes.size()) return 0;
      rest.remove_prefix(1);
    }
    if (!rest.starts_with(wanted)) return 0;
    rest.remove_prefix(1);
    previous = wanted;
  }
  return bytes.size() - rest.size();
}

bool has_bytes_beside_text(std::string_view bytes) {
  return bytes.find('\r') != bytes.npos ||
         find_byte_pair(bytes, kByteOrderMark[0], kByteOrderMark[1]) != bytes.npos;
}

void append_text(std::string_view bytes, std::string& text) {
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    text.append(bytes.substr(0, end > 0 && bytes[end - 1] == '\r' ? end - 1 : end));
    text += '\n';
    bytes = skip_bom(bytes.substr(end + 1), 1);
  }
  text.append(bytes);
}

}  // namespace tokenmill
