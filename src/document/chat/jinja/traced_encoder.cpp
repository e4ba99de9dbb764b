#include "document/chat/jinja/traced_encoder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tokenizer/added_tokens.hpp"

namespace tokenmill {
namespace {

// The end of the template's text that starts at `place`. It moves `run` on to that place.
size_t end_of_template_text(jinja::TracedText text, size_t place, size_t& run) {
  while (text.end_of(run) <= place) ++run;
  for (size_t next = run; next < text.runs.size(); ++next) {
    const auto [begin, origin] = text.runs[next];
    if ((origin & jinja::kMaxLabel) != jinja::kFromTemplate && text.end_of(next) > begin) {
      return std::max<size_t>(begin, place);
    }
    // No token is this long.
    if (begin > place + 1024) return begin;
  }
  return text.text.size();
}

}  // namespace

TracedEncoder::TracedEncoder(const Tokenizer& tokenizer, Encoder& encoder, IdWriter& writer)
    : tokenizer_(tokenizer),
      tokens_(tokenizer.added_tokens()),
      writer_(writer),
      prefix_writer_(encoder, tokenizer.vocab_size(), {}) {
  std::vector<Trie::Entry> entries;
  for (const AddedToken& token : tokens_) {
    entries.push_back({token.text, static_cast<uint32_t>(entries.size())});
    if (token.special && first_bytes_.find(token.text.front()) == std::string::npos) {
      first_bytes_ += token.text.front();
    }
  }
  trie_ = Trie(std::move(entries));
}

// Nearly always there is one first byte, "<", so this is a pass of memchr.
void TracedEncoder::find_candidates(std::string_view text) {
  candidates_.clear();
  for (const char byte : first_bytes_) {
    for (size_t at = 0; (at = text.find(byte, at)) != std::string_view::npos; ++at) {
      candidates_.push_back(static_cast<uint32_t>(at));
    }
  }
  if (first_bytes_.size() > 1) std::ranges::sort(candidates_);
}

// The longest token at the start of `text` that lies within its first `allowed` bytes, or null.
const AddedToken* TracedEncoder::token_at(std::string_view text, size_t allowed,
                                          bool& spells_token) {
  for (const AddedToken* const token : usual_tokens_) {
    if (text.substr(0, allowed).starts_with(token->text)) return token;
  }
  const AddedToken* found = nullptr;
  trie_.for_each_prefix(text, [&](size_t length, uint32_t number) {
    if (length <= allowed) found = &tokens_[number];
    spells_token = spells_token || (length > allowed && tokens_[number].special);
  });
  if (found != nullptr && tokens_tried_ < kMaxUsualTokens) {
    ++tokens_tried_;
    const auto extends_it = [&](const AddedToken& other) {
      return &other != found && other.text.starts_with(found->text);
    };
    if (std::ranges::none_of(tokens_, extends_it)) usual_tokens_.push_back(found);
  }
  return found;
}

std::string_view TracedEncoder::encode_apart(std::string_view text, Edges edges) {
  constexpr size_t kMaxKept = 256;
  if (text != last_prefix_ || edges.follows_token != last_edges_.follows_token ||
      edges.strips_start != last_edges_.strips_start) {
    last_prefix_.clear();
    prefix_writer_.restart(writer_.memory());
    prefix_writer_.encode(text, {edges.follows_token, edges.strips_start, false});
    if (text.size() <= kMaxKept) last_prefix_ = text;
    last_edges_ = edges;
  }
  return prefix_writer_.stored(0, prefix_writer_.size());
}

// The encoder keeps no offsets. So to find how many of a text's `ids` belong to its `prefix`, that
// is encoded alone. Where the two part ways, the tokens' own texts decide.
uint64_t TracedEncoder::ids_before(std::string_view prefix, Edges edges, std::string_view ids,
                                   bool rounds_up) {
  const std::string_view own = encode_apart(prefix, edges);
  const size_t width = id_bytes_for(tokenizer_.vocab_size());
  if (ids.starts_with(own)) return own.size() / width;
  const auto text_of = [&](std::string_view stored, size_t number) {
    TokenId id = 0;
    std::memcpy(&id, stored.data() + number * width, width);
    return tokenizer_.token(id);
  };
  size_t count = static_cast<size_t>(std::ranges::mismatch(own, ids).in1 - own.begin()) / width;
  std::string spelt;
  for (size_t number = count; number < own.size() / width; ++number) spelt += text_of(own, number);
  for (std::string_view rest = spelt; !rest.empty() && count < ids.size() / width; ++count) {
    const std::string token = text_of(ids, count);
    if (!rest.starts_with(token)) return rounds_up ? count + 1 : count;
    rest.remove_prefix(token.size());
  }
  return count;
}

void TracedEncoder::encode_stretch(std::string_view text, size_t begin, size_t end, Edges edges) {
  // Without special tokens, one stretch holds every turn. A prefix then starts at the last boundary
  // that is far enough on, as long as that gives the same ids, or the work would be quadratic.
  constexpr size_t kLongPrefix = 4096;
  const uint64_t first = writer_.size();
  if (begin < end) writer_.encode(text.substr(begin, end - begin), edges);
  size_t last = begin;
  while (id_boundaries_.size() < boundaries_.size()) {
    const size_t place = boundaries_[id_boundaries_.size()];
    if (place > end) return;
    const bool is_end = id_boundaries_.size() % 2 == 1;
    uint64_t number = place == end ? writer_.size() : first;
    if (place > begin && place < end) {
      const auto ids_from = [&](uint64_t id) { return writer_.stored(id, writer_.size() - id); };
      std::string_view recent;
      if (last - begin > kLongPrefix && place > last) {
        recent = encode_apart(text.substr(last, place - last), {true, false, false});
      }
      number = !recent.empty() && ids_from(id_boundaries_.back()).starts_with(recent)
                   ? id_boundaries_.back() + prefix_writer_.size()
                   : first + ids_before(text.substr(begin, place - begin), edges, ids_from(first),
                                        is_end);
    }
    id_boundaries_.push_back(std::max(number, id_boundaries_.empty() ? 0 : id_boundaries_.back()));
    last = std::max(place, begin);
  }
}

bool TracedEncoder::encode(jinja::TracedText text, std::span<const size_t> boundaries,
                           std::span<Expansion> expansions, std::vector<Segment>& segments) {
  const uint64_t start = writer_.size();
  boundaries_ = boundaries;
  id_boundaries_.clear();
  find_candidates(text.text);
  bool spells_token = false;
  uint64_t media_end = 0;
  Edges edges;
  size_t done = 0;
  size_t run = 0;
  for (const size_t place : candidates_) {
    if (place < done) continue;
    const size_t allowed = end_of_template_text(text, place, run) - place;
    const AddedToken* const token = token_at(text.text.substr(place), allowed, spells_token);
    if (token == nullptr || !token->special) continue;

    edges.strips_end = token->strips_left;
    encode_stretch(text.text, done, place, edges);
    edges = {true, token->strips_right, false};
    done = place + token->text.size();
    // Training that starts inside the token includes it.
    while (id_boundaries_.size() % 2 == 0 && id_boundaries_.size() < boundaries.size() &&
           boundaries[id_boundaries_.size()] < done) {
      id_boundaries_.push_back(writer_.size());
    }
    const auto medium = std::ranges::find_if(expansions, [&](const Expansion& expansion) {
      return !expansion.counts.empty() && expansion.token == token->text;
    });
    writer_.token(token->id, medium != expansions.end() ? medium->counts.front() : 1);
    if (medium != expansions.end()) {
      medium->counts = medium->counts.subspan(1);
      media_end = writer_.size();
    }
  }
  encode_stretch(text.text, done, text.text.size(), edges);

  id_boundaries_.push_back(writer_.size());
  segments.clear();
  uint64_t begin = start;
  for (const uint64_t end : id_boundaries_) {
    const uint64_t own_media = media_end > begin ? std::min(media_end, end) - begin : 0;
    segments.push_back({begin, end - begin, own_media, segments.size() % 2 == 1, end - begin});
    begin = end;
  }
  return spells_token;
}

}  // namespace tokenmill
