#include "document/document_builder.hpp"

#include "document/chat/chat_document_builder.hpp"
#include "document/text/text_document_builder.hpp"

namespace tokenmill {

uint64_t DocumentRules::fixed_memory() const {
  return chat ? ChatDocumentBuilder::memory_for(*chat) : TextDocumentBuilder::memory_for(limit);
}

std::unique_ptr<DocumentBuilder> make_document_builder(const DocumentRules& rules,
                                                       const Tokenizer& tokenizer, Encoder& encoder,
                                                       uint64_t memory, DocumentSink& sink) {
  if (rules.chat)
    return std::make_unique<ChatDocumentBuilder>(rules, tokenizer, encoder, memory, sink);
  return std::make_unique<TextDocumentBuilder>(rules, tokenizer, encoder, memory, sink);
}

}  // namespace tokenmill
