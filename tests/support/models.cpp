#include "support/models.hpp"

#include <sentencepiece_trainer.h>

#include <array>
#include <protozero/pbf_writer.hpp>
#include <string_view>

#include "core/error.hpp"
#include "core/utf8.hpp"

namespace tokenmill::test {
namespace {

struct Script {
  char32_t first;
  char32_t letters;
};

// Few letters of each, so that pairs recur and the trainer merges them.
constexpr std::array<Script, 10> kScripts{{{'a', 6},
                                           {'a', 26},
                                           {'A', 4},
                                           {'0', 10},
                                           {0x430, 8},
                                           {0x4E00, 12},
                                           {0xFF21, 4},
                                           {0x1100, 2},
                                           {0x1F600, 4},
                                           {'!', 15}}};

constexpr std::string_view kOddities =
    " | | |  |   |\n|\r\n|\t|▁|▁▁| ▁|\u00A0|\u3000|\u200B|\uFEFF|\uFFFD|\u00A8|\u0301|e\u0301|"
    "\u1161|\uFDFA|\uFB01|\u2460|\x01|\x7F|<s>|</s>|<unk>|<0x41>|<sep>|<se|x y|'s|ab";

std::string oddity(Random& random) {
  size_t start = kOddities.rfind('|', random() % kOddities.size()) + 1;
  return std::string(kOddities.substr(start, kOddities.find('|', start) - start));
}

std::string word(Random& random) {
  const Script& script = kScripts[random() % kScripts.size()];
  std::string text = random() % 2 == 0 ? " " : "";
  for (size_t left = 1 + random() % (random() % 8 == 0 ? 40 : 6); left > 0; --left) {
    text += encode_utf8(script.first + static_cast<char32_t>(random() % script.letters));
  }
  return text;
}

std::string any_character(Random& random) {
  const auto code = static_cast<char32_t>(random() % (uint64_t{0x110000} >> (random() % 4 * 4)));
  return code >= 0xD800 && code < 0xE000 ? std::string(1, '\0') : encode_utf8(code);
}

class Sentences final : public sentencepiece::SentenceIterator {
 public:
  [[nodiscard]] bool done() const override { return left_ == 0; }
  void Next() override {
    --left_;
    sentence_ = random_text(random_, 12);
    std::erase(sentence_, '\0');
  }
  [[nodiscard]] const std::string& value() const override { return sentence_; }
  [[nodiscard]] sentencepiece::util::Status status() const override { return {}; }

 private:
  Random random_{1};
  size_t left_ = 600;
  std::string sentence_ = "first";
};

}  // namespace

std::string random_text(Random& random, size_t fragments) {
  std::string text;
  for (; fragments > 0; --fragments) {
    const uint64_t kind = random() % 40;
    if (kind == 0) {
      const std::string repeated = random() % 2 == 0 ? oddity(random) : "a";
      for (uint64_t left = random() % 80; left > 0; --left) text += repeated;
    } else if (kind < 3) {
      text += any_character(random);
    } else {
      text += kind < 16 ? oddity(random) : word(random);
    }
  }
  return text;
}

std::string train_model(TrainerFlags flags) {
  flags.insert({{"model_type", "bpe"},
                {"vocab_size", "1200"},
                {"hard_vocab_limit", "false"},
                {"character_coverage", "0.99"},
                {"num_threads", "1"},
                {"minloglevel", "3"}});
  Sentences sentences;
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(flags, &sentences, &model);
  if (!status.ok()) throw Error("{}", status.ToString());
  return model;
}

std::string HandMadeModel::bytes() const {
  std::vector<Piece> all = pieces;
  for (int byte = 0; byte_fallback && byte < 256; ++byte) {
    all.push_back({fmt::format("<0x{:02X}>", byte), 0, kByte});
  }
  std::string file;
  protozero::pbf_writer model(file);
  for (const Piece& piece : all) {
    protozero::pbf_writer message(model, 1);
    message.add_string(1, piece.text);
    message.add_float(2, piece.score);
    if (piece.type != kNormal) message.add_enum(3, piece.type);
  }
  {
    protozero::pbf_writer trainer(model, 2);
    trainer.add_enum(3, unigram ? 1 : 2);
    trainer.add_bool(24, whitespace_as_suffix);
    trainer.add_bool(35, byte_fallback);
  }
  {
    protozero::pbf_writer normalizer(model, 3);
    normalizer.add_bytes(2, character_map);
    normalizer.add_bool(3, add_dummy_prefix);
    normalizer.add_bool(4, remove_extra_whitespaces);
    normalizer.add_bool(5, escape_whitespaces);
  }
  return file;
}

}  // namespace tokenmill::test
