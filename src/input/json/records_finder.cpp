#include "input/json/records_finder.hpp"

#include "input/json/json_scanner.hpp"

namespace tokenmill {
namespace {

constexpr std::string_view kEach = "[]";

std::string_view after_each(std::string_view rest) {
  rest.remove_prefix(std::min(kEach.size(), rest.size()));
  return rest.starts_with('.') ? rest.substr(1) : rest;
}

}  // namespace

// The reader itself goes through a list at the top, and the last step is always through a list.
RecordsFinder::RecordsFinder(Window& window, std::string_view path)
    : window_(window), path_(path.starts_with(kEach) ? after_each(path) : path) {}

bool RecordsFinder::fail(std::string_view cause, uint64_t at) {
  window_.mark_damaged(fmt::format("{} at byte {}", cause, at));
  open_.clear();
  has_failed_ = true;
  return false;
}

bool RecordsFinder::skip_space(uint64_t& at, char separator) {
  for (; window_.reach(at, at + 1); ++at) {
    const char byte = window_.view(at).front();
    if (byte != separator && byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
      return true;
  }
  return fail("its JSON is cut short", at);
}

// A value of up to `max_held` bytes stays in the window.
bool RecordsFinder::skip_value(uint64_t& at, uint64_t max_held) {
  const uint64_t start = at;
  if (std::string_view("]},:").find(window_.view(at).front()) != std::string_view::npos) {
    return fail(fmt::format("its JSON has a stray {}", window_.view(at).front()), at);
  }
  JsonScanner scanner;
  while (!scanner.is_done() && window_.reach(at - start <= max_held ? start : at, at + 1)) {
    at += scanner.scan(window_.view(at));
  }
  if (scanner.is_lost()) return fail("a string of its JSON is not closed", at);
  return !scanner.is_open() || fail("its JSON is cut short", at);
}

bool RecordsFinder::enter(std::string_view rest, uint64_t& at) {
  const bool is_list = rest.empty() || rest.starts_with(kEach);
  window_.reach(at, at + 4);
  if (window_.view(at).starts_with("null")) return skip_value(at);
  if (window_.view(at).front() != (is_list ? '[' : '{')) {
    throw Error("{}: --records {} needs {} here, and the file has \"{}\"; {}", window_.describe(at),
                path_, is_list ? "a list" : "an object", printable(window_.view(at, at + 1)),
                window_.view(at).front() == '['
                    ? "write [] after the name of a list, as in data[].paragraphs"
                    : "check the path");
  }
  open_.push_back({is_list, is_list ? after_each(rest) : rest, at++});
  return true;
}

bool RecordsFinder::take_member(uint64_t& at) {
  constexpr uint64_t kMaxKeyBytes = 4 * kKiB;
  const uint64_t start = at;
  if (window_.view(at).front() != '"') return fail("its JSON lacks a key", at);
  if (!skip_value(at, kMaxKeyBytes)) return false;
  Level& level = open_.back();
  std::optional<FieldPath> inner;
  if (const FieldValue* key =
          at - start <= kMaxKeyBytes ? parser_.parse(window_.view(start, at)) : nullptr) {
    inner = FieldPath(level.rest).below(key->text, LetterCase::exact);
    if (level.keys.size() < 200) {
      level.keys += fmt::format("{}\"{}\"", level.keys.empty() ? "" : ", ",
                                printable(key->text.substr(0, 60)));
    }
  }
  if (!skip_space(at, ':')) return false;
  level.has_matched = level.has_matched || inner.has_value();
  return inner ? enter(inner->text(), at) : skip_value(at);
}

bool RecordsFinder::find(uint64_t& at) {
  if (open_.empty() && !enter(path_, at)) return false;
  while (!open_.empty() && skip_space(at, ',')) {
    const Level& level = open_.back();
    const char byte = window_.view(at).front();
    if (byte == (level.is_list ? ']' : '}')) {
      if (!level.is_list && !level.has_matched) {
        throw Error("{}: the object has no \"{}\" (found {}); check --records",
                    window_.describe(level.start), level.rest,
                    level.keys.empty() ? "nothing" : level.keys);
      }
      open_.pop_back();
      ++at;
    } else if (!level.is_list) {
      take_member(at);
    } else if (byte == '}' || byte == ':') {
      fail(fmt::format("its JSON has a stray {}", byte), at);
    } else if (level.rest.empty()) {
      return true;
    } else {
      enter(level.rest, at);
    }
  }
  return false;
}

}  // namespace tokenmill
