#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace tokenmill::test {

using Random = std::mt19937_64;

/// A mix of words in several scripts, runs, odd spaces, marks, emoji and any code point at all.
std::string random_text(Random& random, size_t fragments);

using TrainerFlags = std::unordered_map<std::string, std::string>;

/// Trains a small model with the library, on random text. It is BPE unless `flags` say otherwise.
std::string train_model(TrainerFlags flags);

/// A model given piece by piece, for the vocabularies that no trainer makes.
struct HandMadeModel {
  enum Type { kNormal = 1, kUnknown, kControl, kUserDefined, kUnused, kByte };

  struct Piece {
    std::string text;
    float score = 0;
    Type type = kNormal;
  };

  std::vector<Piece> pieces{{"<unk>", 0, kUnknown}};
  bool unigram = false;
  bool byte_fallback = false;  // Adds the byte pieces.
  bool whitespace_as_suffix = false;
  bool add_dummy_prefix = false;
  bool remove_extra_whitespaces = false;
  bool escape_whitespaces = true;
  std::string character_map;

  [[nodiscard]] std::string bytes() const;
};

}  // namespace tokenmill::test
