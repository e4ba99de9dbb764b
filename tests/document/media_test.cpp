#include <gtest/gtest.h>

#include "document/chat/bad_record.hpp"
#include "document/media/media_meter.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using namespace std::string_literals;

// The headers of images that are 300 wide and 200 high.
const std::string kPng = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\x01\x2C\0\0\0\xC8"s;
const std::string kGif = "GIF89a\x2C\x01\xC8\0"s;
const std::string kJpeg = "\xFF\xD8\xFF\xE1\0\x04\xFF\xC0\xFF\xC0\0\x11\x08\0\xC8\x01\x2C"s;
const std::string kWebp = "RIFF....WEBPVP8X........\x2B\x01\0\xC7\0\0"s;
const std::string kBmp = "BM............\x28\0\0\0\x2C\x01\0\0\x38\xFF\xFF\xFF"s;

class MediaFiles : public testing::Test {
 protected:
  MediaFiles() { options.processor = read_processor(load_template("qwen2_vl"), scratch.path()); }

  MediaTokenCounts measure(std::vector<Image> images, std::vector<Video> videos = {}) {
    Conversation conversation;
    conversation.images = std::move(images);
    conversation.videos = std::move(videos);
    return MediaMeter(options).measure(conversation, scratch.path(), media);
  }

  Scratch scratch;
  ChatOptions options;
  std::vector<Media> media;
};

TEST_F(MediaFiles, TheSizeComesFromTheHeaderAlone) {
  for (const std::string& header : {kPng, kGif, kJpeg, kWebp, kBmp}) {
    const File file = File::open(scratch.write("a", header));
    HeaderBytes whole(file);
    EXPECT_EQ(read_image_header(whole, true).value().size, (PictureSize{300, 200}));
    HeaderBytes cut(std::string_view(header).substr(0, header.size() - 1));
    EXPECT_FALSE(read_image_header(cut, true));
  }
}

// 300 by 200 is 11 by 7 steps of 28 pixels, and each step is 2 by 2 patches.
TEST_F(MediaFiles, ImagesAndFramesBecomeGridsAndTokens) {
  scratch.write("a.png", kPng);
  const MediaTokenCounts counts = measure({{"a.png"}}, {{{"a.png", "a.png", "a.png"}, true}});
  EXPECT_EQ(counts.images, std::vector<uint64_t>{77});
  EXPECT_EQ(counts.videos, std::vector<uint64_t>{154});
  ASSERT_EQ(media.size(), 4);
  EXPECT_EQ(media[0].grid, (Grid{1, 14, 22}));
  EXPECT_EQ(media[1].grid, (Grid{2, 14, 22}));
}

TEST_F(MediaFiles, TheProcessorIsReadFromTheModelsFolder) {
  const std::string llava = load_template("llava");
  const auto tokens = [&] {
    const MediaProcessor processor = read_processor(llava, scratch.path()).value();
    return tokens_of(grid_of({9, 900}, {}, options.limits.image, processor).value(), processor);
  };
  EXPECT_EQ(tokens(), 576);
  scratch.write("preprocessor_config.json", R"({"crop_size": 224})");
  EXPECT_EQ(tokens(), 256);
  scratch.write("preprocessor_config.json", "[]");
  EXPECT_TRUE(fails_with("is damaged", tokens));
}

TEST_F(MediaFiles, AMissingOrWrongFileIsABadRecord) {
  scratch.write("folder/text.png", "words");
  for (const std::string& path :
       {"gone.png"s, "folder"s, "folder/text.png"s, "folder/text.png/x"s, std::string(300, 'n')}) {
    EXPECT_THROW(measure({{path}}), BadRecord) << path;
  }
}

// Reading a process's memory at address zero fails with EIO.
TEST_F(MediaFiles, AFailedReadIsNoBadRecord) {
  EXPECT_THROW(measure({{"/proc/self/mem"}}), IoError);
}

}  // namespace
}  // namespace tokenmill::test
