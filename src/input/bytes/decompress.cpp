#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#define ZSTD_STATIC_LINKING_ONLY  // For the size of a frame's window.
#include <zstd.h>

#include <algorithm>
#include <new>

#include "input/bytes/byte_source.hpp"

namespace tokenmill {
namespace {

using namespace std::string_view_literals;

/// What one call of a library did.
struct Progress {
  size_t taken = 0;
  size_t given = 0;
  bool member_ends = false;
  const char* fault = nullptr;
};

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// `head` holds the member's whole header.
  virtual void start_member(std::span<char> head, const Claim& claim) = 0;
  virtual Progress step(std::span<char> in, std::span<char> out, const Claim& claim) = 0;
};

uint8_t* codec_bytes(std::span<char> bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

class Gzip final : public Codec {
 public:
  void start_member(std::span<char> /*head*/, const Claim& /*claim*/) override {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP;
  }

  Progress step(std::span<char> in, std::span<char> out, const Claim& /*claim*/) override {
    inflate_state& state = *state_;
    state.next_in = codec_bytes(in);
    state.avail_in = narrow<uint32_t>(in.size());
    state.next_out = codec_bytes(out);
    state.avail_out = narrow<uint32_t>(out.size());
    const int status = isal_inflate(&state);
    const char* const fault = status == ISAL_INCORRECT_CHECKSUM ? "bad checksum" : "corrupt data";
    return {in.size() - state.avail_in, out.size() - state.avail_out,
            state.block_state == ISAL_BLOCK_FINISH, status < 0 ? fault : nullptr};
  }

  /// Between steps, it points at nothing that the next one needs.
  inflate_state& state() { return *state_; }

 private:
  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
};

class Zstd final : public Codec {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
  }

  void start_member(std::span<char> head, const Claim& claim) override {
    ZSTD_frameHeader header{};
    if (ZSTD_getFrameHeader(&header, head.data(), head.size()) != 0) return;
    if (header.frameType == ZSTD_frame && header.windowSize <= uint64_t{1} << ZSTD_WINDOWLOG_MAX) {
      claim(std::min(header.windowSize, header.frameContentSize) + 768 * kKiB);
    }
  }

  // Given space for a whole block, the library would decode it and report a fault in one call, and
  // not say how much it gave. So it is first asked only to flush, and then only to take.
  Progress step(std::span<char> in, std::span<char> out, const Claim& /*claim*/) override {
    ZSTD_inBuffer from{in.data(), has_more_ ? 0 : std::min(in.size(), wanted_), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) return {0, 0, false, ZSTD_getErrorName(status)};
    const bool only_flushed = std::exchange(has_more_, status != 0 && to.pos == to.size);
    wanted_ = std::max<size_t>(status, 1);
    if (only_flushed && status != 0 && to.pos == 0) return step(in, out, {});
    return {from.pos, to.pos, status == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  size_t wanted_ = 1;
  bool has_more_ = false;
};

class Xz final : public Codec {
 public:
  ~Xz() override { lzma_end(&stream_); }

  // With a limit of one byte it stops at each block that needs more than it has.
  void start_member(std::span<char> /*head*/, const Claim& /*claim*/) override {
    if (lzma_stream_decoder(&stream_, 1, 0) != LZMA_OK) throw std::bad_alloc();
  }

  Progress step(std::span<char> in, std::span<char> out, const Claim& claim) override {
    stream_.next_in = codec_bytes(in);
    stream_.avail_in = in.size();
    stream_.next_out = codec_bytes(out);
    stream_.avail_out = out.size();
    lzma_ret status = LZMA_OK;
    while ((status = lzma_code(&stream_, LZMA_RUN)) == LZMA_MEMLIMIT_ERROR) {
      claim(lzma_memusage(&stream_));
      lzma_memlimit_set(&stream_, lzma_memusage(&stream_));
    }
    const bool is_sound =
        status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == LZMA_STREAM_END,
            is_sound ? nullptr : "corrupt data or a bad checksum"};
  }

 private:
  lzma_stream stream_ = LZMA_STREAM_INIT;
};

class Bzip2 final : public Codec {
 public:
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  void start_member(std::span<char> /*head*/, const Claim& claim) override {
    claim(4 * kMiB);
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  Progress step(std::span<char> in, std::span<char> out, const Claim& /*claim*/) override {
    stream_.next_in = in.data();
    stream_.avail_in = narrow<unsigned>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = narrow<unsigned>(out.size());
    const int status = BZ2_bzDecompress(&stream_);
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == BZ_STREAM_END,
            status < 0 ? "corrupt data or a bad checksum" : nullptr};
  }

 private:
  bz_stream stream_{};
};

class Decompressor {
 public:
  Decompressor(std::string_view name, Lookahead& packed, Claim claim)
      : name_(name), packed_(packed), claim_(std::move(claim)) {
    if (name == "gzip") codec_ = std::make_shared<Gzip>();
    if (name == "zstd") codec_ = std::make_shared<Zstd>();
    if (name == "xz") codec_ = std::make_shared<Xz>();
    if (name == "bzip2") codec_ = std::make_shared<Bzip2>();
  }

  size_t operator()(std::span<char> out) {
    while (fault_.empty() && (in_member_ || start_member())) {
      const std::span<char> in = packed_.peek();
      const Progress done = codec_->step(in, out, claim_);
      packed_.take(done.taken);
      in_member_ = !done.member_ends;
      if (done.fault != nullptr) {
        fault_ = fmt::format("{}: {}", name_, done.fault);
      } else if (in_member_ && done.taken == 0 && done.given == 0) {
        fault_ = fmt::format("its {} data is cut short", name_);
      }
      if (done.given > 0) return done.given;
    }
    if (!fault_.empty()) throw DamagedInput("{}", fault_);
    return 0;
  }

  [[nodiscard]] std::string_view name() const { return name_; }

  void save_gzip(Bookmark& mark) const {
    mark.put(dynamic_cast<Gzip&>(*codec_).state(), in_member_);
    mark.put_text(fault_);
  }

  void restore_gzip(Bookmark& mark) {
    mark.take(dynamic_cast<Gzip&>(*codec_).state(), in_member_);
    fault_ = mark.take_text();
  }

 private:
  // Zeros are padding. Anything else must be another member.
  bool start_member() {
    const size_t longest_header = name_ == "gzip" ? Lookahead::kMaxWanted : 32;
    while (!packed_.peek().empty() && packed_.peek()[0] == '\0') packed_.take(1);
    // Only a gzip header with a name, comment or extra field can be long.
    std::span<char> head = packed_.peek(1024);
    if (head.size() > 3 && (head[3] & 0x14) != 0) head = packed_.peek(longest_header);
    if (head.empty()) return false;
    if (compression_of({head.data(), head.size()}) != name_) {
      fault_ = fmt::format("what follows its {} data is cut short or something else", name_);
      return false;
    }
    codec_->start_member(head, claim_);
    return true;
  }

  std::string_view name_;
  Lookahead& packed_;
  Claim claim_;
  std::shared_ptr<Codec> codec_;
  bool in_member_ = false;
  std::string fault_;
};

}  // namespace

std::string_view compression_of(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return "gzip";
  const bool is_skippable_frame =
      head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "\x2A\x4D\x18";
  if (head.starts_with("\x28\xB5\x2F\xFD") || is_skippable_frame) return "zstd";
  if (head.starts_with("\xFD\x37zXZ\0"sv)) return "xz";
  const std::string_view block = head.substr(std::min<size_t>(4, head.size()), 6);
  if (head.starts_with("BZh") && (block == "1AY&SY" || block == "\x17rE8P\x90")) return "bzip2";
  return {};
}

ByteSource decompress(std::string_view compression, Lookahead& packed, Claim claim) {
  return Decompressor(compression, packed, std::move(claim));
}

bool is_gzip(const ByteSource& source) {
  const auto* decompressor = source.target<Decompressor>();
  return decompressor != nullptr && decompressor->name() == "gzip";
}

void save_gzip(const ByteSource& source, Bookmark& mark) {
  source.target<Decompressor>()->save_gzip(mark);
}

ByteSource restore_gzip(Lookahead& packed, Bookmark& mark) {
  Decompressor decompressor("gzip", packed, {});
  decompressor.restore_gzip(mark);
  return decompressor;
}

}  // namespace tokenmill
