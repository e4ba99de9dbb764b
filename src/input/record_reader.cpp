#include "tokenmill/input/record_reader.hpp"

#include <algorithm>

#include "jsonl_reader.hpp"
#include "text_reader.hpp"
#include "tokenmill/input/format.hpp"

namespace tokenmill {
namespace {

uint64_t largest_input(const InputList& inputs) {
  uint64_t largest = 0;
  for (const auto& entry : inputs.entries()) largest = std::max(largest, entry.stamp.size);
  return largest;
}

}  // namespace

class RecordReader::Files {
 public:
  Files(const InputList& inputs, const ReadOptions& options, uint64_t memory)
      : inputs_(inputs),
        options_(options),
        window_(inputs, log_, std::min(memory, largest_input(inputs))),
        lookback_(inputs, log_, 0),
        jsonl_(window_, options, memory),
        text_(window_, lookback_, options, memory) {}

  void open(const Part& part) {
    rest_ = part;
    current_ = nullptr;
    log_.take();
  }

  const Record* next() {
    record_.text = {};
    record_.drop.reset();
    record_.follows_cut = record_.precedes_cut = false;
    record_.memory = 0;
    while (current_ == nullptr || !current_->next(record_)) {
      leave_file();
      if (rest_.begin >= rest_.end) return nullptr;
      enter_file();
    }
    if (!record_.drop && record_.text.empty()) record_.drop = Drop::empty;
    return &record_;
  }

  [[nodiscard]] Format format() const { return current_ == &text_ ? Format::text : Format::jsonl; }

  std::vector<Extent> close() {
    leave_file();
    return log_.take();
  }

 private:
  void enter_file() {
    const Position begin = rest_.begin;
    const uint64_t size = inputs_.stamp(begin.input).size;
    const uint64_t end = begin.input == rest_.end.input ? rest_.end.offset : size;
    rest_.begin = {begin.input + 1, 0};
    if (begin.offset >= end) return;
    const std::string_view path = inputs_.path(begin.input);
    const std::string head = read_head(path);
    log_.note({begin.input, 0}, head);
    const bool is_text = detect_format(path, head, options_) == Format::text;
    current_ = is_text ? static_cast<FormatReader*>(&text_) : &jsonl_;
    current_->open(begin, end);
  }

  void leave_file() {
    if (current_ != nullptr) window_.check_unchanged();
    current_ = nullptr;
  }

  const InputList& inputs_;
  ReadOptions options_;
  ConsumedLog log_;
  Window window_;
  Window lookback_;
  JsonlReader jsonl_;
  TextReader text_;
  Part rest_;
  FormatReader* current_ = nullptr;
  Record record_;
};

RecordReader::RecordReader(const InputList& inputs, const ReadOptions& options, uint64_t memory)
    : files_(std::make_unique<Files>(inputs, options, memory)) {}

RecordReader::~RecordReader() = default;

void RecordReader::open(const Part& part) { files_->open(part); }

const Record* RecordReader::next() { return files_->next(); }

Format RecordReader::format() const { return files_->format(); }

std::vector<Extent> RecordReader::close() { return files_->close(); }

}  // namespace tokenmill
