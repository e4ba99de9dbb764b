#include "document/document_builder.hpp"

#include "document/chat/chat_document_builder.hpp"
#include "document/selecting_builder.hpp"
#include "document/text/text_document_builder.hpp"

namespace tokenmill {

uint64_t DocumentRules::fixed_memory() const {
  return selection.fixed_memory() +
         (chat ? ChatDocumentBuilder::memory_for(*chat) : TextDocumentBuilder::memory_for(limit));
}

std::unique_ptr<DocumentBuilder> make_document_builder(const DocumentRules& rules,
                                                       const Tokenizer& tokenizer, Encoder& encoder,
                                                       uint64_t memory, DocumentSink& sink) {
  std::unique_ptr<DocumentBuilder> builder;
  if (rules.chat) {
    builder = std::make_unique<ChatDocumentBuilder>(rules, tokenizer, encoder, memory, sink);
  } else {
    builder = std::make_unique<TextDocumentBuilder>(rules, tokenizer, encoder, memory, sink);
  }
  if (!rules.selection.is_used()) return builder;
  RecordSelector selector(
      rules.selection, rules.chat ? record_keys(*rules.chat) : std::vector<std::string>(), memory);
  return std::make_unique<SelectingBuilder>(std::move(selector), std::move(builder), sink);
}

}  // namespace tokenmill
