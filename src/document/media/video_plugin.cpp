#include "document/media/video_plugin.hpp"

#include <array>
#include <memory>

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

// Only containers that stand alone: a playlist would make us open other files, or addresses.
Input open_video(const std::string& path, std::string& problem) {
  av_log_set_level(AV_LOG_QUIET);
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  av_dict_set(&options, "format_whitelist", "mov,matroska,avi,flv,mpegts,mpeg,ogg,asf,gif", 0);
  AVFormatContext* input = nullptr;
  const int status = avformat_open_input(&input, ("file:" + path).c_str(), nullptr, &options);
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

uint64_t count_packets(AVFormatContext& input, const AVStream& stream, uint64_t most) {
  const std::unique_ptr<AVPacket, FreePacket> packet(av_packet_alloc());
  uint64_t count = 0;
  for (; count < most && av_read_frame(&input, packet.get()) >= 0; av_packet_unref(packet.get())) {
    if (packet->stream_index == stream.index) ++count;
  }
  return count;
}

}  // namespace

extern "C" void tokenmill_probe_video(const char* path, uint64_t most_counted,
                                      tokenmill::VideoFacts& facts) {
  const Input input = open_video(path, facts.problem);
  if (!input) return;
  // Looking into the stream decodes frames, so it is left to containers whose header says nothing.
  const AVStream* stream = first_video(*input);
  if (stream == nullptr || stream->codecpar->width <= 0) {
    avformat_find_stream_info(input.get(), nullptr);
    stream = first_video(*input);
  }
  if (stream == nullptr || stream->codecpar->width <= 0 || stream->codecpar->height <= 0) {
    facts.problem = "it has no video stream";
    return;
  }

  facts.width = static_cast<uint64_t>(stream->codecpar->width);
  facts.height = static_cast<uint64_t>(stream->codecpar->height);
  if (stream->nb_frames > 0 && stream->duration > 0) {
    facts.frames = static_cast<uint64_t>(stream->nb_frames);
    facts.seconds =
        static_cast<double>(stream->duration) * stream->time_base.num / stream->time_base.den;
  } else {
    facts.frames = count_packets(*input, *stream, most_counted);
  }
  if (facts.frames == 0) facts.problem = "it has no frames";
}
