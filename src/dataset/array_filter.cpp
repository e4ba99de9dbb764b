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

}  // namespace

ArrayFilter::ArrayFilter(const Hdf5File& source, Hdf5File& target, File& file, const Subset& subset)
    : source_(source), target_(target), file_(file), subset_(subset) {
  for (SubsetCursor cursor(source, subset); cursor.next();) {
    if (cursor.copies() == 0) continue;
    documents_ += cursor.copies();
    subset.limit.for_each_piece(cursor.tokens(), [&](uint64_t tokens) { tokens_ += tokens; });
    has_cuts_ = has_cuts_ || cursor.is_cut();
  }
}

template <class Visit>
void ArrayFilter::for_each_range(const std::string& offsets, Visit visit) const {
  ArrayStream stream(source_, offsets);
  uint64_t at = stream.take_count();
  for (SubsetCursor cursor(source_, subset_); cursor.next();) {
    const uint64_t end = stream.take_count();
    if (end < at) source_.throw_damaged("/" + offsets + " is disordered");
    visit(at, end - at, cursor.copies());
    at = end;
  }
  stream.check_hash();
}

ArrayCopy ArrayFilter::begin(const std::string& name, uint64_t rows, const std::string& like) {
  done_.insert(name);
  return {source_, like, target_, file_, name, rows};
}

void ArrayFilter::write(const Array& array) {
  done_.insert(array.name);
  target_.write_array(array);
}

void ArrayFilter::write_token_offsets() {
  ArrayCopy to = begin("offsets", documents_ + 1, "offsets");
  uint64_t at = 0;
  to.add_count(at);
  for (SubsetCursor cursor(source_, subset_); cursor.next();) {
    if (cursor.copies() == 0) continue;
    subset_.limit.for_each_piece(cursor.tokens(),
                                 [&](uint64_t tokens) { to.add_count(at += tokens); });
  }
  to.close();
}

void ArrayFilter::copy_rows(const std::string& name) {
  if (!has_cuts_) return copy_rows(name, subset_.keep);
  ArrayStream from(source_, name);
  ArrayCopy to = begin(name, documents_, name);
  for (SubsetCursor cursor(source_, subset_); cursor.next();) {
    const std::string_view row = from.take(1);
    for (uint64_t left = cursor.copies(); left > 0; --left) to.add(row);
  }
  from.check_hash();
  to.close();
}

void ArrayFilter::copy_rows(const std::string& name, const std::vector<bool>& keep) {
  ArrayStream from(source_, name);
  ArrayCopy to = begin(name, std::count(keep.begin(), keep.end(), true), name);
  for (auto run = keep.begin(); run != keep.end();) {
    const auto end = std::find(run, keep.end(), !*run);
    pass_rows(from, static_cast<uint64_t>(end - run), *run, to);
    run = end;
  }
  from.check_hash();
  to.close();
}

void ArrayFilter::copy_offsets(const std::string& name) {
  ArrayCopy to = begin(name, documents_ + 1, name);
  uint64_t at = 0;
  to.add_count(at);
  for_each_range(name, [&](uint64_t /*first*/, uint64_t rows, uint64_t copies) {
    for (; copies > 0; --copies) to.add_count(at += rows);
  });
  to.close();
}

void ArrayFilter::copy_ranges(const std::string& name, const std::string& offsets) {
  uint64_t kept = 0;
  for_each_range(
      offsets, [&](uint64_t /*first*/, uint64_t rows, uint64_t copies) { kept += rows * copies; });
  ArrayStream from(source_, name);
  ArrayCopy to = begin(name, kept, name);
  for_each_range(offsets, [&](uint64_t first, uint64_t rows, uint64_t copies) {
    const std::string_view start = rows > 0 ? from.take(rows) : "";
    const uint64_t rest = rows - start.size() / from.row_bytes();
    for (; rest == 0 && copies > 1; --copies) to.add(start);
    if (copies > 0) to.add(start);
    pass_rows(from, rest, copies > 0, to);
    for (; copies > 1; --copies) {  // A range that spans two blocks is read again.
      ArrayStream again(source_, name, first);
      pass_rows(again, rows, true, to);
    }
  });
  from.check_hash();
  to.close();
}

void ArrayFilter::copy_the_rest() {
  for (const std::string& name : source_.array_names()) {
    if (done_.contains(name)) continue;
    const uint64_t rows = source_.rows(name);
    ArrayStream from(source_, name);
    ArrayCopy to = begin(name, rows, name);
    pass_rows(from, rows, true, to);
    from.check_hash();
    to.close();
  }
}

}  // namespace tokenmill
