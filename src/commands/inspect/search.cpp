#include "commands/inspect/search.hpp"

#include <cstring>
#include <string>

#include "dataset/shard_walk.hpp"
#include "pipeline/shard_share.hpp"
#include "pipeline/step_progress.hpp"

namespace tokenmill {
namespace {

struct EnoughFound : std::exception {};

class TextFinder final : public DocumentVisitor {
 public:
  TextFinder(const Tokenizer& tokenizer, std::string_view sought, uint64_t most)
      : id_bytes_(id_bytes_for(tokenizer.vocab_size())), sought_(sought), most_(most) {
    tokenizer.for_each_token_text([&](std::string_view text) { texts_.emplace_back(text); });
    for (const std::string_view special : tokenizer.special_tokens()) {
      if (const auto id = tokenizer.find(special)) texts_[*id] = special;
    }
  }

  void add_ids(std::string_view stored) override {
    if (is_found_) return;
    ids_.clear();
    append_ids(stored, id_bytes_, ids_);
    for (const TokenId id : ids_) text_ += id < texts_.size() ? texts_[id] : std::string_view();
    is_found_ = ::memmem(text_.data(), text_.size(), sought_.data(), sought_.size()) != nullptr;
    text_.erase(0, saturating_sub(text_.size(), sought_.size() - 1));  // A match may go on.
  }

  void end_document() override {
    if (std::exchange(is_found_, false)) found.push_back(document);
    if (found.size() == most_) throw EnoughFound();
    text_.clear();
    ++document;
  }

  uint64_t document = 0;
  std::vector<uint64_t> found;

 private:
  size_t id_bytes_;
  std::string_view sought_;
  uint64_t most_;
  std::vector<std::string> texts_;
  std::vector<TokenId> ids_;
  std::string text_;
  bool is_found_ = false;
};

}  // namespace

std::vector<uint64_t> find_documents(const Context& context, const Layout& layout,
                                     const Index& index, const Tokenizer& tokenizer,
                                     std::string_view sought, uint64_t most) {
  const World& world = context.world;
  const size_t first = first_shard_of(world, world.rank(), index);
  const size_t last = first_shard_of(world, world.rank() + 1, index);
  const auto sizes = std::span(index.shard_bytes).subspan(first, last - first);
  StepProgress progress(context, std::reduce(sizes.begin(), sizes.end()));
  TextFinder finder(tokenizer, sought, most);
  finder.document = index.document_starts[first];
  world.together([&] {
    try {
      for (size_t number = first; number < last; ++number) {
        walk_documents(*open_recorded(layout, index, number), finder);
        progress.add(index.shard_bytes[number]);
      }
    } catch (const EnoughFound&) {
      return;
    }
  });
  std::vector<uint64_t> found = world.gather(finder.found);
  found.resize(std::min<uint64_t>(found.size(), most));
  return found;
}

}  // namespace tokenmill
