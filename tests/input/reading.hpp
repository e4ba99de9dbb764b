#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/utf8.hpp"
#include "input/listing.hpp"
#include "input/probe.hpp"
#include "input/record_reader.hpp"

namespace tokenmill::test {

/// A record that outlives its reader.
struct Seen {
  Position position;
  std::string text;  // For a dropped record, "<reason>".
  bool follows_cut = false;
  bool precedes_cut = false;

  bool operator==(const Seen&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const Seen& seen) {
    return out << seen.position.input << ':' << seen.position.offset
               << (seen.follows_cut ? " ..." : " ") << printable(seen.text.substr(0, 80))
               << (seen.precedes_cut ? "..." : "");
  }
};

inline InputList probed(const std::vector<std::string>& paths, const ReadOptions& options = {},
                        uint64_t memory = 64 * kMiB) {
  InputList inputs = list_inputs(paths, {}, kGiB);
  probe_inputs(inputs, 0, inputs.size(), options, memory);
  inputs.lay_out();
  return inputs;
}

class Corpus {
 public:
  Corpus(const std::vector<std::string>& paths, const ReadOptions& options,
         uint64_t memory = 64 * kMiB)
      : inputs_(probed(paths, options, memory)), reader_(inputs_, options, memory) {}

  [[nodiscard]] uint64_t size() const { return inputs_.total_bytes(); }

  /// The records of the parts between the boundaries, which are inside the corpus and in order.
  std::vector<Seen> read(std::vector<uint64_t> boundaries = {}) {
    std::vector<Seen> seen;
    boundaries.push_back(size());
    uint64_t begin = 0;
    for (const uint64_t end : boundaries) {
      if (begin == end) continue;
      reader_.open(inputs_.part(begin, end));
      while (const Record* record = reader_.next()) {
        seen.push_back(
            {record->position,
             record->drop ? fmt::format("<{}>", name_of(*record->drop)) : std::string(record->text),
             record->follows_cut, record->precedes_cut});
        for (const ExtraValue& extra : record->extra) {
          if (!record->drop) seen.back().text += ' ' + extra.value.to_json();
        }
      }
      reader_.close();
      begin = end;
    }
    return seen;
  }

 private:
  InputList inputs_;
  RecordReader reader_;
};

}  // namespace tokenmill::test
