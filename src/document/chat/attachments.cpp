#include "document/chat/attachments.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "core/utf8.hpp"
#include "document/chat/bad_record.hpp"

namespace tokenmill {
namespace {

// "cat.jpg" is "0001.cat.jpg" or "pictures/cat.jpg".
bool is_named(std::string_view member, std::string_view path) {
  if (!member.ends_with(path)) return false;
  member.remove_suffix(path.size());
  return member.empty() || member.ends_with('.') || member.ends_with('/');
}

}  // namespace

void attach_images(std::span<const Attachment> members, Conversation& conversation,
                   std::vector<std::string_view>& unused) {
  if (conversation.images.empty()) conversation.images.resize(members.size());
  std::vector<const Attachment*> left;
  for (const Attachment& member : members) {
    if (member.content.empty()) {
      throw BadRecord(Drop("bad_media"), "the image {} is empty; repair it",
                      printable(member.name));
    }
    left.push_back(&member);
  }
  std::vector<Image*> unmatched;
  for (Image& image : conversation.images) {
    if (!image.data.empty()) continue;
    const auto found = std::ranges::find_if(members, [&](const Attachment& member) {
      return !image.path.empty() && is_named(member.name, image.path);
    });
    if (found == members.end()) {
      unmatched.push_back(&image);
    } else {
      image = {.data = found->content};
      std::erase(left, &*found);
    }
  }
  if (!unmatched.empty() && unmatched.size() != left.size()) {
    throw BadRecord(
        Drop("bad_media"),
        "it names {} that its sample lacks, and the sample has {} more; name each by its member",
        format_count(unmatched.size(), "image"), left.size());
  }
  for (size_t i = 0; i < left.size(); ++i) {
    if (i < unmatched.size()) *unmatched[i] = {.data = left[i]->content};
    if (unmatched.empty())
      unused.push_back(left[i]->name.substr(left[i]->name.find('.', left[i]->name.rfind('/') + 1)));
  }
}

}  // namespace tokenmill
