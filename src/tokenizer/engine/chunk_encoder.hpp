#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

#include "tokenizer/engine/preprocessor.hpp"
#include "tokenizer/engine/word_cache.hpp"
#include "tokenizer/tokenizer.hpp"

namespace tokenmill {

/// The engine's hot path. Cuts text into chunks, one window at a time, looks the chunks up in the
/// word cache, and runs the rest of the pipeline on the misses.
template <class Id>
class ChunkEncoder {
 public:
  /// If `tokens` is not null, each cache miss is searched for those added tokens.
  ChunkEncoder(const TokenizerSpec& spec, const AddedTokenFinder* tokens,
               Preprocessor& preprocessor, Workspace& work, const EncoderOptions& options)
      : spec_(spec),
        tokens_(tokens),
        preprocessor_(preprocessor),
        work_(work),
        running_(spec.model->running_score()),
        plain_(options.plain || spec.library),
        batches_pieces_(running_ == nullptr && !spec.unknown),
        cache_(options.cache_bytes, work.kernels) {}

  /// Starts a text.
  void begin(TokenSink& sink) {
    sink_ = &sink;
    unknown_count_ = chunks_ = enqueued_ = 0;
    work_.merger.abandon_batch();
  }

  /// Ends a text, and returns how many of its ids are unknowns.
  uint64_t end() {
    flush();
    return unknown_count_;
  }

  void encode(std::string_view piece) {
    work_.score = 0;
    after_unknown_ = false;
    if (plain_) return stream(piece);
    if (filled() + piece.size() > kKernelWindow) flush();
    while (piece.size() > kKernelWindow) piece.remove_prefix(encode_window(piece));
    if (piece.empty()) return;
    const size_t start = filled();
    const size_t cuts = load_and_cut(piece);
    for (uint16_t& cut : std::span(bounds_).subspan(chunks_ + 1, start > 0 ? cuts : 0)) {
      cut = static_cast<uint16_t>(cut + start);
    }
    chunks_ += cuts + 1;
    bounds_[chunks_] = static_cast<uint16_t>(start + piece.size());
    if (!batches_pieces_ && !look_up()) stream(piece);
  }

  /// Writes an added token.
  void push(TokenId id) {
    if (filled() + kTokenBytes > kKernelWindow) flush();
    if (chunks_ == 0) return sink_->push(id);
    char* const at = window() + filled();
    at[0] = kTokenMark;
    for (size_t i = 1; i < kTokenBytes; ++i, id >>= 7U) at[i] = static_cast<char>(id & 0x7FU);
    bounds_[chunks_ + 1] = static_cast<uint16_t>(filled() + kTokenBytes);
    ++chunks_;
  }

 private:
  friend class WordCache<Id>;

  /// A cache miss: where its ids end in `short_ids_`, and whether they may be cached.
  struct Missing {
    uint32_t end = 0;
    bool cacheable = false;
  };

  static constexpr size_t kPadding = std::max(kKernelPadding, WordCache<Id>::kPadding);
  // In a window of batched pieces, an added token is stored as a chunk of its own: a marker byte
  // that UTF-8 never uses, then the id in groups of 7 bits. There are four groups, so that no
  // kernel looks back as far as the marker.
  static constexpr char kTokenMark = '\xFE';
  static constexpr size_t kTokenBytes = 5;
  // Twice the worst case of real tokenizers: one id for the byte, after three for a metaspace.
  static constexpr size_t kMaxIdsPerByte = 8;
  static_assert(kKernelWindow * kMaxIdsPerByte + kPadding <= TokenSink::kMaxReserved);

  char* window() { return buffer_.data() + kPadding; }

  [[nodiscard]] size_t filled() const { return bounds_[chunks_]; }

  // Appends the text to the window and its cuts to `bounds_`. The new cuts are relative to the
  // start of `text`.
  size_t load_and_cut(std::string_view text) {
    char* const at = window() + filled();
    std::memcpy(at, text.data(), text.size());
    if (!spec_.cutter) return 0;
    return spec_.cutter->cut(work_.kernels, at, text.size(), &bounds_[chunks_ + 1]);
  }

  // Encodes one window of a long piece and returns the bytes consumed. The window's last chunk may
  // be incomplete, so it is left for the next window.
  size_t encode_window(std::string_view piece) {
    const size_t size = character_start(piece, kKernelWindow);
    chunks_ = load_and_cut(piece.substr(0, size));
    const size_t done = chunks_ > 0 ? filled() : length_of_long_chunk(piece, size);
    if (chunks_ == 0 || !look_up()) stream(piece.substr(0, done));
    return done;
  }

  void flush() {
    if (chunks_ > 0) look_up();
  }

  // The first `searched` bytes have no cut. Windows overlap, because a cut depends on nearby bytes.
  size_t length_of_long_chunk(std::string_view piece, size_t searched) {
    while (spec_.cutter && searched < piece.size()) {
      const size_t begin = character_start(piece, searched - 16);
      searched = character_start(piece, begin + kKernelWindow);
      if (load_and_cut(piece.substr(begin, searched - begin)) > 0) return begin + bounds_[1];
    }
    return piece.size();
  }

  // Returns false and writes nothing if the running score left the range where cached ids are
  // valid.
  bool look_up() {
    const auto bounds = std::span(bounds_).first(std::exchange(chunks_, 0) + 1);
    const float start = work_.score;
    if (running_ != nullptr && std::abs(start) > running_->limit) return false;
    Id* const first = sink_->reserve<Id>(bounds.back() * kMaxIdsPerByte + kPadding);
    scored_ = first;
    max_score_ = 0;
    Id* const end = cache_.encode(window(), bounds, first, *this);
    if (running_ != nullptr) {
      add_scores(end);
      if (max_score_ > running_->limit) {
        work_.score = start;
        return false;
      }
    }
    keep(first, end);
    return true;
  }

  // The next four methods are WordCache's callbacks for misses. With a running score, misses
  // cannot be batched: each depends on the score of all earlier chunks.
  [[nodiscard]] bool ignores_context() const { return running_ == nullptr; }

  void enqueue(std::string_view chunk) {
    if (running_ != nullptr) return;
    if (enqueued_ == 0) {
      short_ids_.clear();
      work_.merger.begin_batch();
    }
    bool cacheable = false;
    if (chunk[0] == kTokenMark) {
      cacheable = run_token(chunk);
    } else if (spec_.cutter && spec_.cutter->is_one_word(chunk)) {
      cacheable = spec_.model->encode(chunk, work_, short_ids_);
    } else {
      cacheable = run_rest(chunk, short_ids_);
    }
    missing_[++enqueued_] = {static_cast<uint32_t>(short_ids_.ids().size()), cacheable};
  }

  void finish_batch() {
    work_.merger.finish_batch();
    enqueued_ = written_ = 0;
  }

  typename WordCache<Id>::Encoded write(std::string_view chunk, Id* out) {
    if (running_ != nullptr) {
      add_scores(out);
      short_ids_.clear();
      const bool cacheable = run_rest(chunk, short_ids_);
      missing_[1] = {static_cast<uint32_t>(short_ids_.ids().size()), cacheable};
      written_ = 0;
    }
    const Id* const limit = out + chunk.size() * kMaxIdsPerByte;
    const size_t begin = missing_[written_].end;
    const Missing& own = missing_[++written_];
    for (const TokenId id : short_ids_.ids().subspan(begin, own.end - begin)) {
      if (Merger::is_deferred(id)) {
        out = write_narrowed(work_.merger.read_deferred(id), out);
      } else {
        *out++ = static_cast<Id>(id);
      }
      if (out > limit) throw_too_many_ids();
    }
    scored_ = out;
    return {out, own.cacheable};
  }

  // In blocks, so that most words need no loop.
  static Id* write_narrowed(std::span<const Symbol> symbols, Id* out) {
    constexpr size_t kBlock = MergeBatch::kPadding;
    static_assert(MergeBatch::kMaxWord <= kPadding && MergeBatch::kMaxWord % kBlock == 0);
    for (size_t at = 0; at < symbols.size(); at += kBlock) {
      std::array<Symbol, kBlock> block{};
      std::memcpy(block.data(), symbols.data() + at, sizeof(block));
      for (size_t i = 0; i < kBlock; ++i) out[at + i] = static_cast<Id>(block[i]);
    }
    return out + symbols.size();
  }

  // Adds the scores of the ids that came from the cache to the running score.
  void add_scores(const Id* end) {
    float score = work_.score;
    float max_score = max_score_;
    for (const Id id : std::span(scored_, end)) {
      max_score = std::max(max_score, std::abs(score));
      // Nearly all scores are exact floats. A float sum then gives the same result, 3 times as
      // fast.
      const double step = running_->of_id[id];
      if (static_cast<float>(step) == step) [[likely]] {
        score += static_cast<float>(step);
      } else {
        score = static_cast<float>(step + score);
      }
    }
    work_.score = score;
    max_score_ = max_score;
  }

  // Encodes text of any length without the cache.
  void stream(std::string_view text) {
    long_ids_.clear();
    run_rest(text, long_ids_);
    drain_long_ids();
  }

  void drain_long_ids() {
    Id* const first = sink_->reserve<Id>(long_ids_.ids().size());
    Id* end = first;
    for (const TokenId id : long_ids_.ids()) *end++ = static_cast<Id>(id);
    long_ids_.clear();
    keep(first, end);
  }

  bool run_token(std::string_view chunk) {
    TokenId id = 0;
    for (size_t i = kTokenBytes - 1; i > 0; --i) id = id << 7U | static_cast<TokenId>(chunk[i]);
    short_ids_.push(id);
    return true;
  }

  bool run_rest(std::string_view text, IdList& ids) {
    bool cacheable = true;
    const auto on_text = [&](std::string_view piece) {
      preprocessor_.run_stages(spec_.first_cached_stage, spec_.stages.size(), piece, false,
                               [&](std::string_view word) {
                                 cacheable = spec_.model->encode(word, work_, ids) && cacheable;
                               });
    };
    if (tokens_ == nullptr) {
      on_text(text);
    } else {
      tokens_->split(text, work_.kernels, on_text, [&](TokenId id) { ids.push(id); });
    }
    return cacheable;
  }

  // Commits the ids last reserved, after counting the unknown tokens and fusing them if required.
  void keep(Id* first, Id* end) {
    if (spec_.unknown && first != end) {
      const auto unknown = static_cast<Id>(*spec_.unknown);
      auto count = static_cast<uint64_t>(std::count(first, end, unknown));
      if (spec_.fuse_unknown && count > 0) {
        end = std::remove_if(first, end, [&](Id id) {
          const bool repeats = std::exchange(after_unknown_, id == unknown) && id == unknown;
          count -= repeats ? 1 : 0;
          return repeats;
        });
      } else {
        after_unknown_ = false;
      }
      unknown_count_ += count;
    }
    sink_->advance(static_cast<size_t>(end - first));
  }

  [[noreturn]] static void throw_too_many_ids() {
    throw Error("this tokenizer makes over {} ids of a byte; use --encoder plain", kMaxIdsPerByte);
  }

  const TokenizerSpec& spec_;
  const AddedTokenFinder* tokens_;
  Preprocessor& preprocessor_;
  Workspace& work_;
  const RunningScore* running_;
  bool plain_;
  // Short pieces are batched until the window is full, unless scores or unknowns are tracked per
  // piece.
  bool batches_pieces_;
  WordCache<Id> cache_;
  IdList short_ids_{throw_too_many_ids};
  std::array<Missing, 1 + WordCache<Id>::kMaxWords> missing_{};  // The first is always empty.
  size_t enqueued_ = 0;
  size_t written_ = 0;
  IdList long_ids_{[this] { drain_long_ids(); }};
  std::array<char, kPadding + kKernelWindow + kPadding> buffer_{};
  std::array<uint16_t, 1 + kKernelWindow + kPadding> bounds_{};  // The first is always zero.
  size_t chunks_ = 0;
  TokenSink* sink_ = nullptr;
  const Id* scored_ = nullptr;  // The running score includes the ids before this.
  float max_score_ = 0;
  bool after_unknown_ = false;
  uint64_t unknown_count_ = 0;
};

}  // namespace tokenmill
