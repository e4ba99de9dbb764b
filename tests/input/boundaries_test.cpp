// Wherever part boundaries fall, the records are those of a plain reading of the whole file.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "input/reading.hpp"
#include "support/effort.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Random = std::mt19937_64;

/// The rules of docs/input.md, applied to a whole file in memory.
class PlainReading {
 public:
  PlainReading(const std::string& file, const ReadOptions& options)
      : file_(file), options_(options) {
    for (size_t at = 0; at < file.size();) {
      const bool line_start = at == 0 || file[at - 1] == '\n';
      if (line_start && file.compare(at, 3, kByteOrderMark) == 0) at += 3;
      if (file.compare(at, 2, "\r\n") == 0) ++at;
      if (at < file.size()) offsets_.push_back(at++);
    }
    for (const size_t at : offsets_) text_ += file[at];
  }

  [[nodiscard]] std::vector<Seen> records() const {
    const std::array<std::string, 4> separators{"\n", "\n\n", "", options_.separator};
    const std::string& separator = separators[static_cast<size_t>(options_.unit)];
    std::vector<Seen> seen;
    size_t start = 0;
    for (size_t from = 0; start < file_.size();) {
      const size_t found = separator.empty() ? std::string::npos : text_.find(separator, from);
      if (found == std::string::npos) {
        add_document(start, file_.size(), seen);
        break;
      }
      from = found + separator.size();
      for (size_t next = found; (next = text_.find(separator, next + 1)) < from;) {
        from = next + separator.size();
      }
      size_t end = offsets_[found];
      if (file_[end] == '\n' && end > start && file_[end - 1] == '\r') --end;
      add_document(start, end, seen);
      start = offsets_[from - 1] + 1;
    }
    return seen;
  }

 private:
  [[nodiscard]] size_t cut_near(size_t multiple) const {
    const std::string near = file_.substr(multiple, options_.cut_reach);
    if (near.find('\n') != std::string::npos) return multiple + near.find('\n') + 1;
    if (near.find(' ') != std::string::npos) return multiple + near.find(' ');
    while (is_continuation(file_[multiple])) ++multiple;
    return multiple;
  }

  void add_document(size_t start, size_t end, std::vector<Seen>& seen) const {
    std::set<size_t> edges;
    const size_t size = options_.cut_text_at;
    for (size_t multiple = round_up(start, size) + size; multiple < end; multiple += size) {
      if (cut_near(multiple) < end) edges.insert(cut_near(multiple));
    }
    edges.insert(end);
    size_t from = start;
    for (const size_t to : edges) {
      const auto first = std::lower_bound(offsets_.begin(), offsets_.end(), from);
      const auto last = std::lower_bound(first, offsets_.end(), to);
      std::string text = text_.substr(first - offsets_.begin(), last - first);
      if (options_.unit == DocumentUnit::paragraph) {
        if (from == 0 && text.starts_with('\n')) text.erase(0, 1);
        if (to == file_.size() && text.ends_with('\n')) text.pop_back();
      }
      seen.push_back({{0, from}, text.empty() ? "<empty>" : text, from != start, to != end});
      from = to;
    }
  }

  const std::string& file_;
  const ReadOptions& options_;
  std::string text_;             // Without the bytes that are not text.
  std::vector<size_t> offsets_;  // Of each of its bytes in the file.
};

void expect_at_every_boundary(Corpus& corpus, const std::vector<Seen>& expected) {
  ASSERT_EQ(corpus.read(), expected);
  std::vector<uint64_t> everywhere(corpus.size());
  std::iota(everywhere.begin(), everywhere.end(), 0);
  ASSERT_EQ(corpus.read(everywhere), expected);
  for (const uint64_t at : everywhere) ASSERT_EQ(corpus.read({at}), expected) << "boundary " << at;
}

// A few fragments are favoured in each file, so that some have long lines and some long runs.
std::string awkward(Random& random, std::vector<std::string> fragments, size_t count) {
  for (size_t i = 0; i < 3; ++i) {
    fragments.insert(fragments.end(), random() % 20,
                     std::string(fragments[random() % fragments.size()]));
  }
  std::string file;
  for (; count > 0; --count) file += fragments[random() % fragments.size()];
  return file;
}

const std::vector<std::string> kTextFragments{"a",  "bc", " ", "\n", "\n", "\r\n",         "\r",
                                              "=",  "==", "é", "語", "𝄞",  "\xEF\xBB\xBF", "\n-\n",
                                              "aba"};

ReadOptions random_text_options(Random& random) {
  const std::array<std::string, 7> separators{"==", "=", "\n-\n", "aba", "=\n", "\r", " 語"};
  ReadOptions options;
  options.format = &kTextFormat;
  options.unit = static_cast<DocumentUnit>(random() % 4);
  options.separator = separators[random() % separators.size()];
  return options;
}

TEST(Boundaries, AtEveryByteOfAwkwardText) {
  const Scratch scratch;
  for (uint64_t seed = 0; seed < rounds(700) && !HasFailure(); ++seed) {
    Random random(seed);
    ReadOptions options = random_text_options(random);
    options.cut_text_at = 1 + random() % 24;
    options.cut_reach = 1 + random() % 12;
    const std::string file = awkward(random, kTextFragments, 1 + random() % 70);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, printable(file)));
    Corpus corpus({scratch.write("text", file)}, options);
    expect_at_every_boundary(corpus, PlainReading(file, options).records());
  }
}

TEST(Boundaries, InTextOfManyBlocks) {
  const Scratch scratch;
  for (uint64_t seed = 0; seed < rounds(16); ++seed) {
    Random random(seed);
    ReadOptions options = random_text_options(random);
    options.cut_text_at = seed % 2 == 0 ? 30 * kKiB : 400 * kKiB;
    std::string file;
    while (file.size() < 2 * kMiB) {
      file += awkward(random, kTextFragments, 2000);
      file.append(random() % (600 * kKiB), random() % 4 == 0 ? ' ' : 'x');
      file.append(random() % (10 * kKiB), "\n="[random() % 2]);
    }
    Corpus corpus({scratch.write("text", file)}, options);
    std::vector<uint64_t> boundaries(9);
    for (uint64_t& at : boundaries) at = random() % file.size();
    std::sort(boundaries.begin(), boundaries.end());
    const std::vector<Seen> expected = PlainReading(file, options).records();
    ASSERT_EQ(corpus.read(), expected) << seed;
    ASSERT_EQ(corpus.read(boundaries), expected) << seed;
  }
}

TEST(Boundaries, AtEveryByteOfAwkwardJsonLinesInSeveralFiles) {
  const std::vector<std::pair<std::string, std::string>> lines{
      {R"({"text":"a\nb"})", "a\nb"},
      {"\xEF\xBB\xBF{\"text\":\"語\"}\r", "語"},
      {R"( {"text":""} )", "<empty>"},
      {R"({"text":"cut)", "<invalid_json>"},
      {R"({"text":"a record over the limit"})", "<too_large>"},
      {"", ""},
      {" \r", ""},
  };
  ReadOptions options;
  options.max_record_size = 24;
  options.salvage = true;
  const Scratch scratch;
  for (uint64_t seed = 0; seed < rounds(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<std::string> paths;
    std::vector<Seen> expected;
    for (uint64_t input = 0; input < 4; ++input) {
      std::string file;
      for (size_t left = random() % 4; left > 0; --left) {
        const auto& [line, text] = lines[random() % lines.size()];
        if (!text.empty()) expected.push_back({{input, file.size()}, text});
        file += line + (left > 1 || random() % 2 == 0 ? "\n" : "");
      }
      if (file.ends_with("cut")) expected.back().text = "<damaged>";
      paths.push_back(scratch.write(fmt::format("{}.jsonl", input), file));
    }
    Corpus corpus(paths, options);
    expect_at_every_boundary(corpus, expected);
  }
}

TEST(Boundaries, InJsonLinesLongerThanABlock) {
  Random random(1);
  ReadOptions options;
  options.max_record_size = 700 * kKiB;
  std::string file;
  std::vector<Seen> expected;
  std::vector<uint64_t> boundaries;
  for (const uint64_t kib : {1, 128, 256, 257, 0, 700, 701, 300, 2000, 1}) {
    const std::string text(saturating_sub(kib * kKiB, 11) + (kib == 0 ? 1 : 0), 'x');
    expected.push_back({{0, file.size()}, kib > 700 ? "<too_large>" : text});
    boundaries.push_back(file.size() + random() % text.size());
    file += R"({"text":")" + text + "\"}\n";
  }
  const Scratch scratch;
  Corpus corpus({scratch.write("long.jsonl", file)}, options);
  EXPECT_EQ(corpus.read(), expected);
  EXPECT_EQ(corpus.read(boundaries), expected);
}

}  // namespace
}  // namespace tokenmill::test
