#include "dataset/array_filter.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace tokenmill {
namespace {

void pass_rows(ArrayStream& from, uint64_t rows, bool is_kept, ArrayCopy& to) {
  from.take_all(rows, [&](std::string_view bytes) {
    if (is_kept) to.add(bytes);
  });
}

uint64_t count_set(const std::vector<bool>& bits) {
  return static_cast<uint64_t>(std::count(bits.begin(), bits.end(), true));
}

}  // namespace

template <class Visit>
void ArrayFilter::for_each_range(const std::string& offsets, Visit visit) const {
  ArrayStream stream(source_, offsets);
  uint64_t at = stream.take_count();
  for (const bool is_kept : keep_) {
    const uint64_t end = stream.take_count();
    if (end < at) source_.throw_damaged("/" + offsets + " is disordered");
    visit(end - std::exchange(at, end), is_kept);
  }
  stream.check_hash();
}

ArrayCopy ArrayFilter::begin(const std::string& name, uint64_t rows) {
  done_.insert(name);
  return {source_, target_, file_, name, rows};
}

void ArrayFilter::write(const Array& array) {
  done_.insert(array.name);
  target_.write_array(array);
}

void ArrayFilter::copy_rows(const std::string& name, const std::vector<bool>& keep) {
  ArrayStream from(source_, name);
  ArrayCopy to = begin(name, count_set(keep));
  for (auto run = keep.begin(); run != keep.end();) {
    const auto end = std::find(run, keep.end(), !*run);
    pass_rows(from, static_cast<uint64_t>(end - run), *run, to);
    run = end;
  }
  from.check_hash();
  to.close();
}

uint64_t ArrayFilter::kept_rows(const std::string& offsets) const {
  uint64_t kept = 0;
  for_each_range(offsets, [&](uint64_t rows, bool is_kept) { kept += is_kept ? rows : 0; });
  return kept;
}

void ArrayFilter::copy_offsets(const std::string& name) {
  ArrayCopy to = begin(name, count_set(keep_) + 1);
  uint64_t at = 0;
  to.add_count(at);
  for_each_range(name, [&](uint64_t rows, bool is_kept) {
    if (is_kept) to.add_count(at += rows);
  });
  to.close();
}

void ArrayFilter::copy_ranges(const std::string& name, const std::string& offsets) {
  ArrayStream from(source_, name);
  ArrayCopy to = begin(name, kept_rows(offsets));
  for_each_range(offsets, [&](uint64_t rows, bool is_kept) { pass_rows(from, rows, is_kept, to); });
  from.check_hash();
  to.close();
}

void ArrayFilter::copy_the_rest() {
  for (const std::string& name : source_.array_names()) {
    if (done_.contains(name)) continue;
    const uint64_t rows = source_.rows(name);
    ArrayStream from(source_, name);
    ArrayCopy to = begin(name, rows);
    pass_rows(from, rows, true, to);
    from.check_hash();
    to.close();
  }
}

}  // namespace tokenmill
