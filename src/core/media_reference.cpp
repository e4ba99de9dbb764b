#include "core/media_reference.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <memory>
#include <new>

#include "core/hash.hpp"

namespace tokenmill {
namespace {

std::string reference_named(uint64_t high, uint64_t low, std::string_view extension) {
  return fmt::format("{}{}/{:02x}/{:016x}{:016x}.{}", kDatasetScheme, kMediaFolder, high >> 56U,
                     high, low, extension);
}

}  // namespace

std::string reference_to_copy(std::string_view content, std::string_view extension) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return reference_named(hash.high64, hash.low64, extension);
}

std::string reference_to_copy(const std::function<void(const BlockVisitor&)>& stream,
                              std::string_view extension) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  stream([&](std::string_view block) {
    XXH3_128bits_update(state.get(), block.data(), block.size());
  });
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return reference_named(hash.high64, hash.low64, extension);
}

std::optional<std::string_view> path_of_copy(std::string_view reference) {
  const std::string_view name = reference.substr(reference.rfind('/') + 1);
  if (name.size() < 34) return {};
  const auto high = parse_hash(name.substr(0, 16));
  const auto low = parse_hash(name.substr(16, 16));
  if (!high || !low || name.find('.', 33) != std::string_view::npos ||
      reference != reference_named(*high, *low, name.substr(33)))
    return {};
  return reference.substr(kDatasetScheme.size());
}

}  // namespace tokenmill
