#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dataset/compression.hpp"
#include "dataset/shard_reader.hpp"
#include "pipeline/drop_examples.hpp"
#include "pipeline/pass.hpp"
#include "report/sources.hpp"

namespace tokenmill {

/// What some of a corpus becomes. A sampled record stands for many, so the counts are not whole.
struct Yield {
  void add_document(uint64_t length);
  /// Adds `other` with one weight on its counts of records and documents, and one on its sizes.
  void add(const Yield& other, double on_counts, double on_sizes);

  double records = 0;
  double documents = 0;
  double tokens = 0;
  /// For the lists of media and the kept fields.
  double side_bytes = 0;
  double dropped_records = 0;
  double bad_records = 0;
  /// The dropped records that are not bad.
  std::map<DropRule, double> drops;
  /// Documents by length.
  std::map<uint64_t, double> lengths;

  struct OfSource {
    double tokens = 0;
    double text_bytes = 0;
    double text_tokens = 0;
  };
  /// By their number in CorpusSample::sources.
  std::map<size_t, OfSource> sources;
};

struct CorpusSample {
  /// Of the shards' arrays, for the whole corpus.
  [[nodiscard]] double array_bytes() const;

  /// Scaled to the whole corpus.
  Yield whole;
  /// Only their names and files.
  std::vector<SourceTotal> sources = std::vector<SourceTotal>(kMaxSources + 1);
  /// Every record was encoded.
  bool is_complete = false;
  /// Files that cannot be entered midway, and of which only the start was read.
  uint64_t files_begun = 0;
  double stored_per_token = 0;

  /// The rest is of the records that were encoded.
  Tally seen;
  uint64_t bytes = 0;
  double seconds = 0;
  /// For a byte of a file that must be read from its start, without encoding.
  double seconds_to_pass = 0;
  uint64_t record_memory = 0;
  std::vector<std::string> problems;
  std::map<DropRule, DropExamples> drop_examples;
  /// The start of the first document, and its whole length.
  Document example;
  uint64_t example_length = 0;
};

/// Encodes about `size` bytes from all over the corpus, the same ones each time.
CorpusSample sample_corpus(const Pass& pass, Compression compression, uint64_t size);

}  // namespace tokenmill
