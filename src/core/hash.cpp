#include "core/hash.hpp"

#include <fmt/format.h>
#define XXH_STATIC_LINKING_ONLY  // For the size of the state.
#include <xxhash.h>

#include <charconv>
#include <new>

#include "core/hash_avx2.hpp"

namespace tokenmill {

uint64_t hash_bytes(std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return hash_with_avx2(bytes);
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::array<uint64_t, 2> wide_hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::string format_hash(uint64_t hash) { return fmt::format("{:016x}", hash); }

std::optional<uint64_t> parse_hash(std::string_view digits) {
  uint64_t hash = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), hash, 16);
  return format_hash(hash) == digits ? std::optional(hash) : std::nullopt;
}

Hasher::Hasher() : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  reset();
}

void Hasher::reset() { XXH3_64bits_reset(state_.get()); }

void Hasher::add(std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return add_with_avx2(state_.get(), bytes);
#endif
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t Hasher::value() const { return XXH3_64bits_digest(state_.get()); }

std::string_view Hasher::state() const {
  return {reinterpret_cast<const char*>(state_.get()), sizeof(XXH3_state_t)};
}

// The one pointer in it leads into the library, which each process has at its own address.
void Hasher::set_state(std::string_view state) {
  const unsigned char* const secret = state_->extSecret;
  state.copy(reinterpret_cast<char*>(state_.get()), sizeof(XXH3_state_t));
  state_->extSecret = secret;
}

// Both widths keep the same state.
std::array<uint64_t, 2> Hasher::wide_value() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return {hash.low64, hash.high64};
}

}  // namespace tokenmill
