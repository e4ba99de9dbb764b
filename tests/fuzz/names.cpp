// The parsers of URLs and patterns give a result or an Error for any text, and never keep a secret.

#include <cstdlib>

#include "core/error.hpp"
#include "input/glob.hpp"
#include "storage/remote/hub.hpp"
#include "storage/remote/s3.hpp"
#include "storage/remote/upload.hpp"
#include "storage/url.hpp"

namespace tokenmill::test {
namespace {

void parse(std::string_view text) {
  if (percent_decode(percent_encode(text)) != text) std::abort();
  percent_decode(text);
  bulk_in(text);
  const std::string shown = without_secrets("https://" + std::string(text));
  if (shown.find('?') != std::string::npos || without_secrets(shown) != shown) std::abort();
  const std::string_view pattern = text.substr(0, text.find('\n'));
  const std::string_view path = text.substr(pattern.size());
  if (matches_glob(pattern, path) && !FileSelection::matches(pattern, path)) std::abort();
  try {
    if (!is_hub_id(HubUrl::parse("hf://datasets/" + std::string(text)).repository.id)) std::abort();
    S3Url::parse("s3://" + std::string(text));
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace tokenmill::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tokenmill::test::parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
