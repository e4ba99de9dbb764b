#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenmill {

/// The fields of a .model file that affect ids. The library has no public API for them. The strings
/// point into the file's bytes.
struct SentencePieceModel {
  enum class Algorithm { unigram = 1, bpe, word, character };
  enum class Type { normal = 1, unknown, control, user_defined, unused, byte };

  struct Piece {
    std::string_view text;
    float score = 0;
    Type type = Type::normal;
  };

  /// Throws NotProtobuf.
  explicit SentencePieceModel(std::string_view file_bytes);

  std::vector<Piece> pieces;
  Algorithm algorithm = Algorithm::unigram;
  bool byte_fallback = false;
  bool whitespace_as_suffix = false;
  std::string_view eos_piece = "</s>";
  std::string_view character_map;
  bool add_dummy_prefix = true;
  bool remove_extra_whitespaces = true;
  bool escape_whitespaces = true;
  /// False if the file ends after its pieces, as a truncated download may.
  bool complete = false;
  /// After the pieces were renumbered: how much higher than in the file an ordinary piece's id is.
  uint32_t id_offset = 0;
};

}  // namespace tokenmill
