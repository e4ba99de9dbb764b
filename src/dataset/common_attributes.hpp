#pragma once

#include "core/error.hpp"
#include "dataset/digest.hpp"
#include "dataset/hdf5_file.hpp"
#include "dataset/layout.hpp"

namespace tokenmill {

/// Attributes that the index and every shard have.
inline void write_common_attributes(Hdf5File& file, Digest digest, uint64_t version) {
  file.set_count("format_version", version);
  file.set_text("digest", format_hash(digest.value()));
}

/// Refuses a newer format, and returns the digest.
inline Digest read_common_attributes(const Hdf5File& file, const fs::path& path) {
  if (const uint64_t version = file.count("format_version"); version > kFormatVersion) {
    throw NewerFormat(
        "{} has format version {}, and this tokenmill reads up to {}; upgrade tokenmill",
        path.string(), version, kFormatVersion);
  }
  const auto digest = parse_hash(file.text("digest"));
  if (!digest) file.throw_damaged("its digest is not 16 hex digits");
  return Digest(*digest);
}

}  // namespace tokenmill
