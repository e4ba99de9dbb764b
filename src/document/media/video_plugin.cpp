#include "document/media/video_plugin.hpp"

#include <array>
#include <exception>
#include <memory>
#include <new>

extern "C" {
#include <libavformat/avformat.h>
}

namespace {

struct CloseInput {
  void operator()(AVFormatContext* input) const { avformat_close_input(&input); }
};
struct FreePacket {
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};
using Input = std::unique_ptr<AVFormatContext, CloseInput>;

// FFmpeg's view of a VideoFile. An exception cannot cross FFmpeg's C code, so it waits here.
class VideoStream {
 public:
  explicit VideoStream(const tokenmill::VideoFile& file) : file_(file) {
    auto* const buffer = static_cast<unsigned char*>(av_malloc(kBufferSize));
    if (buffer != nullptr) {
      context_ = avio_alloc_context(buffer, kBufferSize, 0, this, read, nullptr, seek);
    }
    if (context_ != nullptr) return;
    av_free(buffer);
    throw std::bad_alloc();
  }
  VideoStream(const VideoStream&) = delete;
  VideoStream& operator=(const VideoStream&) = delete;
  ~VideoStream() {
    av_free(context_->buffer);
    avio_context_free(&context_);
  }

  [[nodiscard]] AVIOContext* context() const { return context_; }

  void rethrow_failed_read() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  static constexpr int kBufferSize = 32 * 1024;

  static int read(void* opaque, uint8_t* buffer, int size) {
    VideoStream& self = *static_cast<VideoStream*>(opaque);
    const auto offset = static_cast<uint64_t>(self.at_);
    if (offset >= self.file_.size) return AVERROR_EOF;
    try {
      const auto count = static_cast<int>(
          self.file_.read(offset, {reinterpret_cast<char*>(buffer), static_cast<size_t>(size)}));
      self.at_ += count;
      return count > 0 ? count : AVERROR_EOF;
    } catch (...) {
      self.thrown_ = std::current_exception();
      return AVERROR_EXIT;
    }
  }

  // FFmpeg turns relative seeks into absolute ones, and asks for the size with a flag of its own.
  static int64_t seek(void* opaque, int64_t offset, int whence) {
    VideoStream& self = *static_cast<VideoStream*>(opaque);
    if (whence == AVSEEK_SIZE) return static_cast<int64_t>(self.file_.size);
    if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    return self.at_ = offset;
  }

  const tokenmill::VideoFile& file_;
  AVIOContext* context_ = nullptr;
  int64_t at_ = 0;
  std::exception_ptr thrown_;
};

// Only containers that stand alone: a playlist would make us open other files, or addresses.
Input open_video(const std::string& name, const VideoStream& stream, std::string& problem) {
  AVFormatContext* input = avformat_alloc_context();
  if (input == nullptr) throw std::bad_alloc();
  input->pb = stream.context();
  av_log_set_level(AV_LOG_QUIET);
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "none", 0);
  av_dict_set(&options, "format_whitelist", "mov,matroska,avi,flv,mpegts,mpeg,ogg,asf,gif", 0);
  const int status = avformat_open_input(&input, name.c_str(), nullptr, &options);
  av_dict_free(&options);
  if (status < 0) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(status, text.data(), text.size());
    problem = text.data();
  }
  return Input(input);
}

AVStream* first_video(const AVFormatContext& input) {
  for (unsigned i = 0; i < input.nb_streams; ++i) {
    if (input.streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) return input.streams[i];
  }
  return nullptr;
}

uint64_t count_packets(AVFormatContext& input, const AVStream& stream, uint64_t max_counted) {
  const std::unique_ptr<AVPacket, FreePacket> packet(av_packet_alloc());
  uint64_t count = 0;
  for (; count < max_counted && av_read_frame(&input, packet.get()) >= 0;
       av_packet_unref(packet.get())) {
    if (packet->stream_index == stream.index) ++count;
  }
  return count;
}

uint64_t count_hidden_frames(AVStream& stream) {
  const int entries = avformat_index_get_entries_count(&stream);
  int64_t shown = 0;
  for (int entry = 0; entry < entries; ++entry) {
    if ((avformat_index_get_entry(&stream, entry)->flags & AVINDEX_DISCARD_FRAME) == 0) ++shown;
  }
  // Only an edit list sets the flag. Without one, the index may list the key frames alone.
  return shown < entries && shown < stream.nb_frames
             ? static_cast<uint64_t>(stream.nb_frames - shown)
             : 0;
}

void read_facts(AVFormatContext& input, uint64_t max_counted, tokenmill::VideoFacts& facts) {
  // Looking into the stream decodes frames, so it is left to containers whose header says nothing.
  AVStream* stream = first_video(input);
  if (stream == nullptr || stream->codecpar->width <= 0) {
    avformat_find_stream_info(&input, nullptr);
    stream = first_video(input);
  }
  if (stream == nullptr || stream->codecpar->width <= 0 || stream->codecpar->height <= 0) {
    facts.problem = "it has no video stream";
    return;
  }

  facts.width = static_cast<uint64_t>(stream->codecpar->width);
  facts.height = static_cast<uint64_t>(stream->codecpar->height);
  if (stream->nb_frames > 0 && stream->duration > 0) {
    facts.frames = static_cast<uint64_t>(stream->nb_frames);
    facts.hidden_frames = count_hidden_frames(*stream);
    facts.seconds =
        static_cast<double>(stream->duration) * stream->time_base.num / stream->time_base.den;
  } else {
    facts.frames = count_packets(input, *stream, max_counted);
  }
  if (facts.frames == facts.hidden_frames) facts.problem = "it has no frames";
}

}  // namespace

extern "C" void tokenmill_probe_video(const tokenmill::VideoFile& file, uint64_t max_counted,
                                      tokenmill::VideoFacts& facts) {
  VideoStream stream(file);
  if (const Input input = open_video(file.name, stream, facts.problem)) {
    read_facts(*input, max_counted, facts);
  }
  stream.rethrow_failed_read();
}
