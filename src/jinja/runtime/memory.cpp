#include "jinja/runtime/memory.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "jinja/errors.hpp"

namespace tokenmill::jinja {

Arena::Arena() {
  blocks_.push_back(std::make_unique_for_overwrite<char[]>(kFirstBlock));
  restart(0);
}

void Arena::restart(uint64_t max_bytes) {
  blocks_.resize(1);
  next_ = blocks_.front().get();
  left_ = kFirstBlock;
  charged_ = 0;
  max_bytes_ = std::min<uint64_t>(max_bytes, INT32_MAX);
}

void Arena::charge(uint64_t bytes) {
  if (bytes > max_bytes_ - charged_) {
    throw MemoryLimitError("it needs over {} of memory", format_size(max_bytes_));
  }
  charged_ += bytes;
}

void Arena::add_block(size_t bytes) {
  bytes = std::max(bytes, kFirstBlock);
  charge(bytes);
  next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  left_ = bytes;
}

Value Arena::keep(std::string_view text, Origin origin) {
  char* const copy = allocate<char>(text.size()).data();
  return Value::of_text({copy, text.copy(copy, text.size())}, origin);
}

Value Arena::join(std::span<const Value> strings) {
  if (strings.size() == 1) return strings.front();
  size_t size = 0;
  size_t count = 0;
  for (const Value string : strings) {
    size += string.size;
    count += string.has_runs ? string.origin : 1;
  }
  Run* run = allocate<Run>(count + size / sizeof(Run) + 1).data();
  char* const bytes = reinterpret_cast<char*>(run + count);
  uint32_t done = 0;
  for (const Value string : strings) {
    const Run whole{0, string.origin};
    for (const Run& own : string.has_runs ? string.runs() : std::span(&whole, 1)) {
      *run++ = {done + own.begin, own.origin};
    }
    done += static_cast<uint32_t>(string.text().copy(bytes + done, string.size));
  }
  Value joined = Value::of(Type::string, bytes, size, static_cast<Origin>(count));
  joined.has_runs = count > 0;
  return joined;
}

// Growth is given back, so that whether a render fits never depends on earlier renders.
void TextStack::restart() {
  if (capacity_ != kFirstSize) bytes_ = std::make_unique_for_overwrite<char[]>(kFirstSize);
  if (runs_.capacity() > kFirstRuns) runs_ = std::vector<Run>();
  capacity_ = kFirstSize;
  size_ = 0;
  runs_.reserve(kFirstRuns);
  runs_.assign(1, {});
}

void TextStack::grow(size_t more) {
  const size_t capacity = std::max(2 * capacity_, size_ + more);
  arena_.charge(capacity);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::memcpy(larger.get(), bytes_.get(), size_);
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

void TextStack::grow_runs() {
  // A string counts its runs in the bits of an origin.
  if (runs_.size() > kMaxLabel) throw LimitError("it writes too many pieces of text");
  arena_.charge(2 * runs_.size() * sizeof(Run));
  runs_.reserve(2 * runs_.size());
}

void TextStack::append(Value string, size_t begin, size_t end) {
  if (!string.has_runs) return append(string.text().substr(begin, end - begin), string.origin);
  const TracedText traced{string.text(), string.runs()};
  const auto first = std::ranges::lower_bound(traced.runs, begin, {}, &Run::begin);
  size_t run = saturating_sub(static_cast<size_t>(first - traced.runs.begin()), 1);
  for (; run < traced.runs.size() && traced.runs[run].begin <= end; ++run) {
    const size_t from = std::max<size_t>(traced.runs[run].begin, begin);
    const size_t to = std::min(traced.end_of(run), end);
    if (from < to || traced.end_of(run) == traced.runs[run].begin) {
      append(traced.text.substr(from, to - from), traced.runs[run].origin);
    }
  }
}

Value TextStack::take(Mark mark) {
  const uint32_t begin = runs_[mark].begin;
  const std::string_view text(bytes_.get() + begin, size_ - begin);
  const size_t count = runs_.size() - mark;
  Value string;
  if (count == 1) {
    string = arena_.keep(text, runs_[mark].origin);
  } else {
    Run* const runs = arena_.allocate<Run>(count + text.size() / sizeof(Run) + 1).data();
    for (size_t i = 0; i < count; ++i) {
      runs[i] = {runs_[mark + i].begin - begin, runs_[mark + i].origin};
    }
    std::memcpy(static_cast<void*>(runs + count), text.data(), text.size());
    string = Value::of(Type::string, runs + count, text.size(), static_cast<Origin>(count));
    string.has_runs = true;
  }
  runs_.resize(mark);
  size_ = begin;
  return string;
}

void TextStack::set_generated(Mark mark) {
  for (Run& run : std::span(runs_).subspan(mark)) run.origin |= kGenerated;
}

TracedText TextStack::finish() {
  const TracedText all{{bytes_.get(), size_}, runs_};
  size_t kept = 0;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const Run run = runs_[i];
    const bool is_void = (run.origin & kMaxLabel) == kFromTemplate && all.end_of(i) == run.begin;
    if (!is_void && (kept == 0 || runs_[kept - 1].origin != run.origin)) runs_[kept++] = run;
  }
  runs_.resize(std::max<size_t>(kept, 1));
  return {all.text, runs_};
}

Origin origin_at(Value value, size_t at) {
  if (!value.has_runs) return value.origin;
  return std::prev(std::ranges::upper_bound(value.runs(), at, {}, &Run::begin))->origin;
}

}  // namespace tokenmill::jinja
