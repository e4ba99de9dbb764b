// Any file gives an error, or the same valid records however it is divided into parts.
// TOKENMILL_FUZZED names the reader: lines, json, table, wet or wrapped (--records). Without it the
// content decides.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "input/reading.hpp"

namespace tokenmill::test {
namespace {

// The first byte chooses among the options.
ReadOptions options_for(std::string_view target, uint8_t choice) {
  const auto bit = [&](unsigned place) { return (choice >> place & 1U) != 0; };
  ReadOptions options;
  options.replace_invalid = bit(0);
  options.max_record_size = bit(1) ? 24 : 4096;
  if (bit(2)) options.text = TextPattern::parse("{text}{a[1].b}").value_or(options.text);
  if (bit(5)) options.extra_fields = {{"a"}, {"a[1].b"}, {"url"}, {"text"}, {"1"}};
  if (bit(3) && bit(4)) options.encoding = bit(5) ? "CP1251" : "GB18030";
  if (target == "wet") options.format = &kWetFormat;
  if (target == "wrapped") options.records = bit(6) ? "a" : "a[].b";
  if (target == "json" || target == "wrapped") options.format = &kJsonFormat;
  if (target == "table") options.format = bit(6) ? &kCsvFormat : &kTsvFormat;
  if (target == "table" && bit(7)) {
    options.text = {{"2"}, {}};
    options.table = {{}, bit(2), bit(3)};
  }
  if (target == "lines") options.format = bit(6) ? &kTextFormat : &kJsonlFormat;
  options.salvage = true;
  options.unit = static_cast<DocumentUnit>(choice / 16 % 4);
  options.separator = options.unit == DocumentUnit::separated ? "==" : "";
  options.cut_text_at = options.cut_reach = bit(7) ? 8 : 4096;
  return options;
}

std::string as_file(std::string_view bytes) {
  static const int descriptor = ::memfd_create("fuzzed", 0);
  if (::ftruncate(descriptor, 0) != 0 || ::pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) {
    std::abort();
  }
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void read_in_parts(std::string_view bytes, const ReadOptions& options) {
  std::optional<Corpus> corpus;
  std::vector<Seen> whole;
  try {
    corpus.emplace(std::vector{as_file(bytes)}, options);
    whole = corpus->read();
  } catch (const Error&) {
    return;
  }
  const uint64_t size = corpus->size();
  std::vector<Seen> parts = corpus->read({size / 3, size / 2, size - size / 5});
  for (std::vector<Seen>* records : {&whole, &parts}) {
    for (Seen& seen : *records) {
      if (!is_valid_utf8(seen.text)) std::abort();
      if (seen.text == "<damaged>") seen.position = {};  // It lies in whichever part reports it.
    }
  }
  if (parts != whole) std::abort();
}

}  // namespace
}  // namespace tokenmill::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tokenmill::test;
  static const char* const target = std::getenv("TOKENMILL_FUZZED");
  if (size < 2) return 0;
  read_in_parts({reinterpret_cast<const char*>(data) + 1, size - 1},
                options_for(target != nullptr ? target : "", data[0]));
  return 0;
}
