#pragma once

#include <cstdint>
#include <string_view>

#include "document/document_builder.hpp"

namespace tokenmill {

/// A sink for commands that write no shard: a subclass gets the ids of each text in blocks.
class StreamingSink : public DocumentSink, private TokenSink {
 public:
  explicit StreamingSink(uint64_t vocab_size) : TokenSink(id_bytes_for(vocab_size)) {}

  using TokenSink::id_bytes;

  TokenSink& ids() final { return *this; }
  void end_document() final {
    drain();
    end_text();
  }
  void abandon_document() final { rewind(drained()); }

 protected:
  /// `ids` are bytes, as a shard stores them.
  virtual void add_text(std::string_view ids) = 0;
  virtual void end_text() = 0;

 private:
  void drain() final {
    add_text(held(drained(), count()));
    discard(count());
  }
};

}  // namespace tokenmill
