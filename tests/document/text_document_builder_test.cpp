#include "document/text/text_document_builder.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support/collector.hpp"
#include "support/models.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Ids = std::vector<int>;

std::string tiny_model(bool with_eos) {
  HandMadeModel model;
  model.remove_extra_whitespaces = true;
  model.pieces.push_back({"<s>", 0, HandMadeModel::kControl});
  model.pieces.push_back({with_eos ? "</s>" : "<pad>", 0, HandMadeModel::kControl});
  model.pieces.push_back({"a"});
  return model.bytes();
}

class Building : public testing::Test, public DocumentSink {
 protected:
  TokenSink& ids() override { return sink; }
  void end_document() override {}
  void abandon_document() override {}
  void add_masked(const MaskedDocument& /*document*/) override { FAIL(); }

  std::optional<Ids> write(std::string_view text, bool follows_cut = false,
                           bool precedes_cut = false) {
    Record record;
    record.text = text;
    record.follows_cut = follows_cut;
    record.precedes_cut = precedes_cut;
    const bool written =
        !TextDocumentBuilder(rules, tokenizer, *encoder, 1000, *this).build(record, "", tally).drop;
    const Ids ids = sink.take();
    return written ? std::optional(ids) : std::nullopt;
  }

  Tokenizer tokenizer{tiny_model(true), "model"};
  std::unique_ptr<Encoder> encoder = tokenizer.make_encoder({});
  Collector sink{tokenizer.vocab_size()};
  DocumentRules rules{{1, 2}, {}, {}, {}};
  Tally tally;
};

TEST_F(Building, MarkersStandAtTheEndsOfADocumentAndNotAtCuts) {
  EXPECT_EQ(write("a?"), (Ids{1, 3, 0, 2}));
  EXPECT_EQ(write("a", false, true), (Ids{1, 3}));
  EXPECT_EQ(write("a", true, true), Ids{3});
  EXPECT_EQ(write(" ", true, false), Ids{2});
  EXPECT_EQ(tally, (Tally{4, 4, 2, 1}));
}

TEST_F(Building, TextWithNoTokensIsDroppedAndCounted) {
  EXPECT_EQ(write("  "), std::nullopt);
  EXPECT_EQ(write("  ", true, true), std::nullopt);
  EXPECT_EQ(tally.count_of(Drop("no_tokens")), 2);
  EXPECT_EQ(tally.records_read, 2);
}

TEST_F(Building, TheLibraryIsNotGivenMoreThanFits) {
  TokenizerOptions options;
  options.use_library = true;
  const Tokenizer library(tiny_model(true), "model", options);
  encoder = library.make_encoder({});
  EXPECT_EQ(write("a"), (Ids{1, 3, 2}));
  EXPECT_THROW(write("aaaaaaaa"), MemoryShortage);
  encoder.reset();
}

TEST_F(Building, ChoosingMarkers) {
  EXPECT_EQ(choose_markers(tokenizer, "auto", "auto").bos, std::nullopt);
  EXPECT_EQ(choose_markers(tokenizer, "auto", "auto").eos, 2);
  EXPECT_EQ(choose_markers(tokenizer, "<s>", "none").bos, 1);
  EXPECT_EQ(choose_markers(tokenizer, "<s>", "none").eos, std::nullopt);
  EXPECT_EQ(choose_markers(tokenizer, "auto", "<unk>").eos, 0);
  EXPECT_TRUE(fails_with("give --bos", [&] { choose_markers(tokenizer, "<bos>", "auto"); }));
  EXPECT_TRUE(fails_with("give --eos", [] {
    choose_markers({tiny_model(false), "model"}, "auto", "auto");
  }));
}

}  // namespace
}  // namespace tokenmill::test
