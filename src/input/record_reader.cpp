#include "input/record_reader.hpp"

#include <algorithm>
#include <utility>

#include "input/file_opener.hpp"
#include "input/probe.hpp"

namespace tokenmill {

// A sequential file stays open from one part to the next. Its reader is given no end, and the first
// record past a part waits for the part that it belongs to.
class RecordReader::Files {
 public:
  Files(const InputList& inputs, const ReadOptions& options, uint64_t memory, TaskContext* task)
      : inputs_(inputs), opener_(inputs, options, memory, task), context_(opener_.context()) {}

  void open(const Part& part) {
    rest_ = part;
    in_file_ = false;
    if (!goes_on_at(part.begin)) {
      resumes_at_.reset();
      context_.log.close();
    }
    context_.log.take();
  }

  const Record* next() {
    while (!in_file_ || !next_in_file()) {
      leave_file();
      if (rest_.begin >= rest_.end) return nullptr;
      enter_file();
    }
    if (record_.drop == Drop("damaged") && !context_.options.salvage) {
      opener_.throw_damaged(record_.problem);
    }
    if (record_.fields == nullptr) {
      record_.size = record_.text.size();
      if (!record_.drop && record_.text.empty()) record_.drop = Drop("empty");
    }
    resumes_at_ = {record_.position.input, record_.position.offset + 1};
    record_.memory += context_.memory.for_file();
    return &record_;
  }

  std::vector<Extent> close() {
    leave_file();
    return context_.log.take();
  }

  // A waiting record belongs to a later part, and the reader has gone past it.
  [[nodiscard]] std::string bookmark() const {
    Bookmark mark;
    const bool is_saved = file_.shape.has_bookmarks && !is_waiting_ && file_.reader->save(mark);
    return is_saved ? std::move(mark).release() : "";
  }

  Window& window() { return context_.window; }

  bool reports_ignored = false;
  std::string first_bookmark;

 private:
  // The rest of the part from `begin` on, for a few files. Of Parquet only the head and the footer
  // are known here, and its reader expects the columns.
  void expect_from(Position begin) {
    constexpr uint64_t kMaxFiles = 32;
    constexpr uint64_t kEdge = 4 * kKiB;
    std::vector<InputRange> ranges;
    for (uint64_t input = begin.input;
         input <= rest_.end.input && input < inputs_.size() && input < begin.input + kMaxFiles;
         ++input) {
      const InputShape& shape = inputs_.shape(input);
      if (shape.weight == 0 || Position{input, 0} == rest_.end) continue;
      if (kInputFormats.at(shape.format)->needs_random_access) {
        expect_ends(inputs_, input, ranges);
        break;
      }
      ByteRange bytes{0, UINT64_MAX};
      if (!shape.is_sequential && input == begin.input && begin.offset > 2 * kEdge) {
        ranges.push_back({input, {0, kEdge}});
        bytes.begin = begin.offset - kEdge;
      }
      if (!shape.is_sequential && input == rest_.end.input)
        bytes.end = rest_.end.offset + Window::kBlock;
      ranges.push_back({input, bytes});
    }
    window().expect({&ranges, 1});
  }

  [[nodiscard]] bool goes_on_at(Position begin) const {
    return resumes_at_ && begin.input == resumes_at_->input && begin >= *resumes_at_ &&
           (file_.shape.is_sequential || file_.shape.rows > 0);
  }

  void enter_file() {
    const Position begin = rest_.begin;
    begin_ = begin.offset;
    end_ = std::min(rest_.end, inputs_.end_of(begin.input)).offset;
    rest_.begin = {begin.input + 1, 0};
    if (begin_ >= end_) return;
    const bool goes_on = goes_on_at(begin);
    if (!goes_on) {
      give_back();
      if (context_.task != nullptr && inputs_.is_remote(begin.input) && first_bookmark.empty())
        expect_from(begin);
      file_ = opener_.open(begin.input);
      is_waiting_ = false;
      is_exhausted_ = file_.reader == nullptr;
    }
    owes_damage_ = true;
    in_file_ = true;
    resumes_at_ = begin;
    if (!file_.shape.is_sequential) is_exhausted_ = file_.reader == nullptr;
    if (is_exhausted_ || (goes_on && file_.shape.is_sequential)) return;
    file_.reader->open(begin_, file_.shape.is_sequential ? InputList::kOpenEnd : end_);
    if (first_bookmark.empty()) return;
    Bookmark mark(std::exchange(first_bookmark, {}));
    file_.reader->restore(mark);
  }

  void give_back() {
    if (!std::exchange(is_swollen_, false)) return;
    file_.reader->shrink();
    context_.maker.shrink();
  }

  bool read_record() {
    give_back();
    record_.reset();
    is_exhausted_ = is_exhausted_ || !file_.reader->next(record_);
    is_swollen_ = record_.memory > 0;
    const std::optional<std::string>& damage = context_.window.damage();
    if (damage && !context_.options.salvage) opener_.throw_damaged(*damage);
    return !is_exhausted_;
  }

  bool next_in_file() {
    while (is_waiting_ || read_record()) {
      is_waiting_ = record_.position.offset >= end_;
      if (is_waiting_) {
        resumes_at_->offset = end_;
        return false;
      }
      const bool is_wanted =
          reports_ignored || record_.inner == nullptr || !record_.inner->is_ignored;
      if (record_.position.offset >= begin_ && is_wanted) return true;
    }
    return report_damage();
  }

  // Every later part of a sequential file meets its damage too, so only the last reports it.
  bool report_damage() {
    const Window& window = context_.window;
    if (!window.damage() || (file_.shape.is_sequential && end_ != InputList::kOpenEnd) ||
        !std::exchange(owes_damage_, false)) {
      return false;
    }
    record_.reset();
    // In any other file it is the record that was being read.
    if (file_.shape.is_sequential) {
      record_.position = {window.input(),
                          std::max(begin_, file_.reader != nullptr ? window.end() : 0)};
      record_.ends_file = true;
    }
    record_.reject(Drop("damaged"), *window.damage());
    return true;
  }

  void leave_file() {
    if (std::exchange(in_file_, false)) context_.window.check_unchanged();
  }

  const InputList& inputs_;
  FileOpener opener_;
  ReadContext& context_;
  Part rest_;
  FileOpener::Opened file_;
  uint64_t begin_ = 0;  // Of the part in the open file.
  uint64_t end_ = 0;
  std::optional<Position> resumes_at_;  // No record from here on has been given out.
  Record record_;
  bool in_file_ = false;
  bool is_waiting_ = false;
  bool is_exhausted_ = false;
  bool is_swollen_ = false;
  bool owes_damage_ = false;
};

RecordReader::RecordReader(const InputList& inputs, const ReadOptions& options, uint64_t memory,
                           TaskContext* task)
    : files_(std::make_unique<Files>(inputs, options, memory, task)) {}

RecordReader::~RecordReader() = default;

void RecordReader::report_ignored_members() { files_->reports_ignored = true; }

void RecordReader::expect(const std::vector<InputRange>& ranges) {
  files_->window().expect({&ranges, 1});
}

std::string describe_origin(const InputList& inputs, const Record& record) {
  if (record.inner == nullptr) return inputs.describe(record.position);
  return fmt::format("{}, {} {}", record.inner->path, record.inner->counts_rows ? "row" : "byte",
                     record.inner->offset);
}

void RecordReader::open(const Part& part) { files_->open(part); }

const Record* RecordReader::next() { return files_->next(); }

std::string RecordReader::bookmark() const { return files_->bookmark(); }

void RecordReader::start_from(std::string bookmark) {
  files_->first_bookmark = std::move(bookmark);
}

std::vector<Extent> RecordReader::close() { return files_->close(); }

}  // namespace tokenmill
