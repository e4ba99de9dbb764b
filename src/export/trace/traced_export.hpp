#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "export/trace/manifest.hpp"

namespace tokenmill {

struct TracedSequence {
  struct Part {
    /// The number of the dataset, and of the document in that.
    size_t source = 0;
    uint64_t document = 0;
  };

  uint64_t number = 0;
  /// The trainer's file that has it, and where it starts in that.
  std::string file;
  uint64_t first_token = 0;
  std::vector<Part> parts;
};

/// An export, as its manifest describes it.
class TracedExport {
 public:
  explicit TracedExport(fs::path manifest);

  [[nodiscard]] const nlohmann::ordered_json& manifest() const { return json_; }
  [[nodiscard]] uint64_t sequences() const { return json_.at("sequences"); }

  /// By its number, or by one of its tokens. Both count from 0 through all files.
  [[nodiscard]] TracedSequence sequence(uint64_t number) const { return find(number, "sequences"); }
  [[nodiscard]] TracedSequence sequence_at_token(uint64_t token) const {
    return find(token, "tokens");
  }

  /// Where a dataset is now. Throws unless it is the one that was exported. `document` is for that
  /// message.
  [[nodiscard]] fs::path find_dataset(size_t source, uint64_t document) const;

 private:
  [[nodiscard]] TracedSequence find(uint64_t wanted, const std::string& unit) const;
  void search_file(const nlohmann::ordered_json& file, uint64_t wanted, bool is_token,
                   TracedSequence& found) const;

  fs::path path_;
  nlohmann::ordered_json json_;
};

}  // namespace tokenmill
