#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "dataset/column_reader.hpp"
#include "dataset/shard_reader.hpp"
#include "dataset/shard_writer.hpp"
#include "storage/storage.hpp"
#include "support/scratch.hpp"

namespace tokenmill::test {
namespace {

using Type = KeptValue::Type;

class Columns : public testing::Test {
 protected:
  Columns() {
    make_folder(layout_.shards());
    writer_.keep_fields({"a", "meta/b.c"});
    writer_.begin({});
  }

  void add(KeptValue value) {
    const std::vector<KeptValue> values{value, {}};
    writer_.set_fields(values);
    writer_.push(1);
    writer_.end_document({}, "in");
  }

  Scratch folder_;
  Layout layout_{folder_.path()};
  ShardWriter writer_{layout_, 0, 2, 100'000};
};

TEST_F(Columns, GiveBackEveryTypeFromAnyDocumentOn) {
  const std::string long_text(300'000, 'x');
  const std::vector<KeptValue> values{KeptValue::of_integer(-3),
                                      {Type::string, 0, long_text},
                                      {},
                                      KeptValue::of_real(0.25),
                                      {Type::string},
                                      {Type::json, 0, "[1]"},
                                      {Type::boolean, 1},
                                      {Type::bytes, 0, {"\0\xff", 2}}};
  for (const KeptValue& value : values) add(value);
  Histogram histogram;
  EXPECT_EQ(writer_.commit({0, 1}, {}, {}, histogram).format_version, 1);
  writer_.wait_for_disk();

  const ShardReader shard(layout_.shard({}));
  shard.check(10);
  EXPECT_EQ(shard.field_names(), (std::vector<std::string>{"a", "meta/b.c"}));
  for (size_t first = 0; first < values.size(); ++first) {
    ColumnReader column(shard, "a", first);
    for (size_t i = first; i < values.size(); ++i) EXPECT_EQ(column.next(), values[i]);
  }
  EXPECT_EQ(ColumnReader(shard, "meta/b.c").next(), KeptValue());
  EXPECT_EQ(ColumnReader(shard, "absent").next(), KeptValue());
}

TEST_F(Columns, EndTheShardWhenTheyFillItsMemory) {
  const std::string text(100'000, 'x');
  int documents = 0;
  for (; !writer_.full(); ++documents) add({Type::string, 0, text});
  EXPECT_EQ(documents, 16);
  EXPECT_THROW(for (int i = 0; i < 20; ++i) add({Type::string, 0, text}), TooManyPieces);
}

}  // namespace
}  // namespace tokenmill::test
