#pragma once

// Part of the C++ API, which later versions keep: see docs/installing.md. It includes no other
// header of tokenmill, since those are not installed.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tokenmill {

/// A finished dataset, read by document. Threads may share it, and take turns. Whatever is wrong
/// with a file is a std::runtime_error that names it.
class Dataset {
 public:
  static constexpr size_t kDefaultOpenShards = 64;

  /// An image or a video that a conversation refers to.
  struct Media {
    /// A video may be a list of images, each of which is a file.
    enum class Kind : uint8_t { image, video, first_frame, later_frame };

    /// As the record names it.
    std::string path;
    Kind kind = Kind::image;
    /// Time, height and width in patches. Zeros for a later frame.
    std::array<uint32_t, 3> grid{};
  };

  struct Origin {
    /// The input file, as it was named.
    std::string path;
    /// The record's byte offset in it, once unpacked; for Parquet, its row.
    uint64_t position = 0;
  };

  struct Document {
    /// With BOS and EOS.
    std::vector<uint32_t> ids;
    /// For each id, 1 if it is trained on; not shifted. Empty in a text dataset.
    std::vector<uint8_t> mask;
    std::vector<Media> media;
    Origin origin;
  };

  /// Reads the index, and checks that every shard is there at its size. Shards are opened when
  /// they are read, and past `most_open_shards` the one that was read longest ago is closed.
  /// Throws std::invalid_argument if that is 0.
  explicit Dataset(const std::filesystem::path& folder,
                   size_t most_open_shards = kDefaultOpenShards);
  Dataset(Dataset&& other) noexcept;
  Dataset& operator=(Dataset&& other) noexcept;
  ~Dataset();

  /// "text", "chat" or "preference". In the last, documents 2k and 2k+1 are the chosen and the
  /// rejected side of pair k.
  [[nodiscard]] const std::string& kind() const;
  [[nodiscard]] uint64_t documents() const;
  [[nodiscard]] uint64_t tokens() const;
  [[nodiscard]] uint64_t vocab_size() const;
  /// The ids that were put around each document.
  [[nodiscard]] std::optional<uint32_t> bos_id() const;
  [[nodiscard]] std::optional<uint32_t> eos_id() const;
  /// The dataset's copy of its tokenizer, for Codec.
  [[nodiscard]] std::filesystem::path tokenizer_folder() const;

  /// Counted from 0 over all shards. Throws std::out_of_range from `documents()` on.
  [[nodiscard]] Document document(uint64_t number) const;

 private:
  class Shards;

  std::unique_ptr<Shards> shards_;
};

}  // namespace tokenmill
