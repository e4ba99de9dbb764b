// Holds the C++ API to its contract, through the installed headers alone.
//   use_api read DATASET   prints a line for each document, read by threads with two shards open
//   use_api encode MODEL   prints the ids of standard input, and then their text

#include <filesystem>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <tokenmill/dataset/dataset.hpp>
#include <tokenmill/tokenizer/codec.hpp>

namespace {

using tokenmill::Codec;
using tokenmill::Dataset;

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken: " + promise);
}

template <class Exception>
bool throws(auto call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

auto open_files() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

std::string listing(const Dataset& dataset) {
  std::ostringstream lines;
  for (uint64_t number = 0; number < dataset.documents(); ++number) {
    const Dataset::Document document = dataset.document(number);
    lines << document.origin.path << ' ' << document.origin.position;
    for (const unsigned id : document.ids) lines << ' ' << id;
    for (const unsigned trained : document.mask) lines << ' ' << trained;
    for (const Dataset::Media& file : document.media) {
      lines << ' ' << file.path << ' ' << static_cast<int>(file.kind);
      for (const unsigned patches : file.grid) lines << ' ' << patches;
    }
    lines << '\n';
  }
  return lines.str();
}

void read_all(const std::string& folder) {
  const auto before = open_files();
  {
    const Dataset dataset(folder, 2);
    std::filesystem::current_path("/");
    const std::string lines = listing(dataset);
    const auto again = [&] { require(listing(dataset) == lines, "threads read the same"); };
    std::thread other(again);
    again();
    other.join();
    require(open_files() <= before + 2, "at most two shards are open");
    require(throws<std::out_of_range>([&] { return dataset.document(dataset.documents()); }),
            "a number past the end is refused");
    std::cout << dataset.kind() << ' ' << dataset.tokens() << '\n' << lines;
  }
  require(open_files() == before, "shards are closed");
}

void encode_input(const std::string& model) {
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  Codec codec(model, {.added_tokens = {"<added>"}});
  Codec copy = codec;
  std::vector<uint32_t> ids_of_copy;
  std::thread other([&] { ids_of_copy = copy.encode(text); });
  const std::vector<uint32_t> ids = codec.encode(text);
  other.join();
  require(ids_of_copy == ids, "a copy gives the same ids");
  require(codec.encode("").empty(), "no ids are left over");
  require(codec.id_of("<added>") == codec.vocab_size() - 1, "an added token comes last");
  require(throws<std::invalid_argument>([&] { return codec.encode("\xFF"); }),
          "invalid UTF-8 is refused");
  require(throws<std::out_of_range>([&] { return codec.decode(std::vector<uint32_t>{~0U}); }),
          "an id past the vocabulary is refused");
  for (const uint32_t id : ids) std::cout << id << ' ';
  std::cout << '\n' << codec.decode(ids);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    require(count == 3, "two arguments are given");
    (std::string_view(arguments[1]) == "read" ? read_all : encode_input)(arguments[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
