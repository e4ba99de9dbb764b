// The benchmark's loop over MinHash alone. It reads two files of 64-bit numbers: the hashes of all
// shingles, and where each document starts among them. It prints the seconds that the loop takes.

#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "curate/dedup/minhash.hpp"
#include "storage/file.hpp"

namespace tokenmill {
namespace {

std::vector<uint64_t> read_numbers(const char* path) {
  const std::string bytes = read_file(path);
  std::vector<uint64_t> numbers(bytes.size() / sizeof(uint64_t));
  std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(uint64_t));
  return numbers;
}

double seconds_to_sketch(std::span<const uint64_t> shingles, std::span<const uint64_t> starts) {
  const auto start = std::chrono::steady_clock::now();
  MinHasher hasher(supported_kernels().back());
  std::vector<Sketch> sketches;
  for (size_t i = 1; i < starts.size(); ++i) {
    hasher.add(shingles.subspan(starts[i - 1], starts[i] - starts[i - 1]));
    sketches.push_back(hasher.finish());
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace tokenmill

int main(int count, char** arguments) try {
  if (count != 3) {
    fmt::print(stderr, "usage: minhash_loop SHINGLES STARTS\n");
    return 2;
  }
  using tokenmill::read_numbers;
  fmt::print("{}\n",
             tokenmill::seconds_to_sketch(read_numbers(arguments[1]), read_numbers(arguments[2])));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
