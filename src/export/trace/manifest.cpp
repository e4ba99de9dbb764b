#include "export/trace/manifest.hpp"

#include "export/export_summary.hpp"
#include "storage/pending_file.hpp"
#include "storage/storage.hpp"

namespace tokenmill {

void write_manifest(const ExportJob& job, const fs::path& path,
                    std::span<const ManifestFile> files) {
  nlohmann::ordered_json json = export_totals(job);
  json.erase("output");
  json["options"] = job.options.recorded;
  for (size_t i = 0; i < job.sources.all().size(); ++i) {
    const fs::path& folder = job.sources[i].layout.folder();
    nlohmann::ordered_json& source = json["sources"][i];
    source["first_document"] = job.sources[i].first_document;
    if (is_url(folder)) continue;
    source["dataset"] = fs::canonical(folder).native();
    if (!is_url(path)) source["relative"] = fs::relative(folder, folder_of(path)).native();
  }
  for (const auto& [name, sources, sequences, tokens] : files) {
    json["files"].push_back(
        {{"name", name}, {"sources", sources}, {"sequences", sequences}, {"tokens", tokens}});
  }
  write_file(path,
             json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n');
}

std::optional<fs::path> find_manifest(const fs::path& output) {
  const bool is_file = output.extension() == ".bin" || output.extension() == ".idx";
  for (fs::path place :
       {output / kFolderManifest, fs::path(output).concat(kManifestSuffix),
        is_file ? fs::path(output).replace_extension(kManifestSuffix) : fs::path()}) {
    if (!place.empty() && try_stat_file(place)) return place;
  }
  return {};
}

}  // namespace tokenmill
