#pragma once

// The images that --copy-media puts in a dataset. Each is named after its content, and is durable
// before any shard that refers to it.

#include <map>
#include <set>
#include <string_view>

#include "core/masked_document.hpp"
#include "dataset/layout.hpp"
#include "dataset/shard_reader.hpp"

namespace tokenmill {

/// Commits copies in batches, since one fsync after another would take longer than all the rest.
class MediaCopyWriter {
 public:
  explicit MediaCopyWriter(Layout layout) : layout_(std::move(layout)) {}
  MediaCopyWriter(const MediaCopyWriter&) = delete;
  MediaCopyWriter& operator=(const MediaCopyWriter&) = delete;
  /// Removes the partial files.
  ~MediaCopyWriter();

  /// `image` must have its content. A sound copy that is already there stays.
  void add(const Media& image);
  /// Makes all copies so far durable.
  void commit();

 private:
  void rename_pending();
  void upload_pending();

  Layout layout_;
  std::map<fs::path, File> pending_;  // By their final paths.
  std::set<fs::path> unsynced_folders_;
};

/// Throws Corruption unless every copy that `shard` refers to is there, with its content.
void check_media_copies(const Layout& layout, const ShardReader& shard);

/// Gives `target` the copies that `shard` refers to, as hard links where it can.
void link_media_copies(const Layout& source, const ShardReader& shard, const Layout& target);
/// Makes those links durable.
void sync_media_copies(const Layout& layout);

/// These remove only files that tokenmill wrote.
void remove_partial_media_copies(const Layout& layout);
void remove_media_copies(const Layout& layout);

}  // namespace tokenmill
