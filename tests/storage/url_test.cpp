#include "storage/url.hpp"

#include <gtest/gtest.h>

#include "core/error.hpp"
#include "storage/remote/hub.hpp"
#include "storage/remote/s3.hpp"

namespace tokenmill::test {
namespace {

TEST(Url, SecretsAreLeftOut) {
  EXPECT_EQ(without_secrets("https://me:p@ss@host/a@b.txt?sig=1#x"), "https://host/a@b.txt");
  EXPECT_EQ(without_secrets("s3://bucket/what?#"), "s3://bucket/what?#");
  EXPECT_EQ(without_secrets("a?b"), "a?b");
}

TEST(Url, EscapesAreReversible) {
  EXPECT_EQ(percent_encode("a b+%/я", "/"), "a%20b%2B%25/%D1%8F");
  EXPECT_EQ(percent_decode("a%20b%2b%25%D1%8F%zz%4"), "a b+%я%zz%4");
}

TEST(Url, HubRevisionsMayHaveSlashes) {
  const auto parts = [](std::string_view url) {
    const HubUrl parsed = HubUrl::parse(url);
    return parsed.repository.key() + " " + parsed.path;
  };
  EXPECT_EQ(parts("hf://datasets/a/b"), "datasets/a/b@main ");
  EXPECT_EQ(parts("hf://datasets/a/b/c@d/"), "datasets/a/b@main c@d");
  EXPECT_EQ(parts("hf://datasets/a/b@refs/pr/7/c/d"), "datasets/a/b@refs/pr/7 c/d");
  EXPECT_EQ(parts("hf://datasets/a/b@x%2Fy/c"), "datasets/a/b@x/y c");
  for (const char* url :
       {"hf://a/b", "hf://datasets/a", "hf://datasets/../b", "hf://datasets/a/b@"}) {
    EXPECT_THROW(HubUrl::parse(url), Error) << url;
  }
}

TEST(Url, ABucketCannotChangeTheHost) {
  EXPECT_EQ(S3Url::parse("s3://a.b/c//d").key, "c//d");
  for (const char* url : {"s3://", "s3://a@evil/b", "s3://evil#/b", "s3://a b"}) {
    EXPECT_THROW(S3Url::parse(url), Error) << url;
  }
}

}  // namespace
}  // namespace tokenmill::test
