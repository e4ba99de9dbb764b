// The benchmark's peer: libsentencepiece's Encode on each text of a JSON Lines file. It writes
// nothing, and prints the digest that a dataset with no BOS or EOS would have.

#include <fmt/format.h>
#include <sentencepiece_processor.h>
#include <simdjson.h>

#include <exception>
#include <fstream>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/token_sink.hpp"
#include "dataset/digest.hpp"

namespace tokenmill {
namespace {

template <class Id>
uint64_t hash_as(const std::vector<int>& ids) {
  const std::vector<Id> stored(ids.begin(), ids.end());
  return hash_bytes(bytes_of(std::span(stored)));
}

uint64_t digest_of(const char* model, const char* corpus) {
  sentencepiece::SentencePieceProcessor library;
  std::ifstream lines(corpus);
  if (!library.Load(model).ok() || !lines) throw Error("cannot read {} or {}", model, corpus);
  const bool wide = id_bytes_for(static_cast<uint64_t>(library.GetPieceSize())) == sizeof(uint32_t);
  simdjson::dom::parser parser;
  Digest digest;
  std::vector<int> ids;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view text = parser.parse(line)["text"];
    if (!library.Encode({text.data(), text.size()}, &ids).ok()) throw Error("cannot encode a text");
    if (!ids.empty()) digest.add_document(wide ? hash_as<uint32_t>(ids) : hash_as<uint16_t>(ids));
  }
  return digest.value();
}

}  // namespace
}  // namespace tokenmill

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw tokenmill::Error("usage: sentencepiece_loop MODEL CORPUS.jsonl");
    fmt::print("{}\n", tokenmill::format_hash(tokenmill::digest_of(argv[1], argv[2])));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
