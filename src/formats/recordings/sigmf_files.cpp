#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "formats/recordings/containers.h"
#include "formats/recordings/sigmf.h"

namespace spectrad {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view meta_extension = ".sigmf-meta";
constexpr std::string_view data_extension = ".sigmf-data";
constexpr std::size_t most_archived = 10'000;
constexpr std::size_t most_listed = 10;

bool has_extension(std::string_view path, std::string_view extension) {
    return lower_case(path).ends_with(extension);
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view without_extension(std::string_view path) {
    return path.substr(0, path.size() - meta_extension.size());
}

SigmfMetadata metadata_in(Input& file, const RecordingOverrides& overrides) {
    if (!file.size()) throw file.refusal("is a pipe; SigMF metadata must be a file");
    return read_sigmf_metadata(file, *file.size(), file.name(), overrides);
}

/// The name in core:dataset. The format forbids a path, which could lead anywhere.
const std::string& dataset_name(const SigmfMetadata& metadata, const Input& input) {
    if (metadata.dataset.find_first_of(std::string_view{"/\0", 2}) != std::string::npos)
        throw input.refusal(fmt::format("has a core:dataset that is not just a file's name: '{}'",
                                        printable(metadata.dataset)));
    return metadata.dataset;
}

Recording describe_file(SigmfMetadata metadata, Input& dataset,
                        const RecordingOverrides& overrides) {
    if (!dataset.size()) throw dataset.refusal("is a pipe; a SigMF dataset must be a file");
    const SigmfDataset whole{0, *dataset.size()};
    const auto name = read_file_name(dataset.path().filename().native());
    if (only_restates_wav(metadata) && is_wav(dataset.peek(4)))
        return describe_sigmf_wav(std::move(metadata), dataset, overrides, name);
    return describe_sigmf(std::move(metadata), whole, overrides, name);
}

/// "a/b" answers to "a/b" and to "b", with or without either extension.
bool answers_to(std::string_view recording, std::string_view wanted) {
    if (has_extension(wanted, meta_extension) || has_extension(wanted, data_extension))
        wanted = without_extension(wanted);
    if (wanted.starts_with("./")) wanted.remove_prefix(2);
    return wanted.empty() || recording == wanted || last_part(recording) == wanted;
}

std::string listed(const std::vector<std::string>& names) {
    std::string list;
    for (std::size_t at = 0; at < std::min(names.size(), most_listed); ++at)
        list += fmt::format("{}'{}'", at > 0 ? ", " : "", printable(names[at]));
    return names.size() > most_listed ? list + ", ..." : list;
}

class ArchiveDescriber {
public:
    ArchiveDescriber(Input& input, const RecordingOverrides& overrides)
        : input_{input}, overrides_{overrides} {}

    Recording describe() && {
        auto metadata = find_metadata();
        const auto member = find_dataset(metadata);
        std::optional<SigmfDataset> dataset;
        if (member) {
            const auto there = input_.size().value_or(to_the_end);
            dataset = {member->offset,
                       std::min(member->bytes, there - std::min(member->offset, there))};
        }
        auto recording = describe_sigmf(std::move(metadata), dataset, overrides_,
                                        read_file_name(last_part(chosen_)));
        recording.container = Container::sigmf_archive;
        if (!input_.size()) recording.samples.reset();
        if (member && dataset && dataset->bytes < member->bytes)
            recording.warn(truncation_warning);
        else if (members_.damaged())
            recording.warn("is truncated or damaged after this recording");
        if (matches_ > 1)
            recording.warn(fmt::format("holds {} recordings: {}. '{}' is read; 'recording' chooses",
                                       names_.size(), listed(names_), printable(chosen_)));
        recording.archived = std::move(names_);
        return recording;
    }

private:
    /// The next file, without the "./" that tar may put first and the shadows that macOS adds.
    std::optional<TarMember> next(TarMembers& members) {
        auto member = members.next(input_);
        while (member && last_part(member->path).starts_with("._")) member = members.next(input_);
        if (member && member->path.starts_with("./")) member->path.erase(0, 2);
        return member;
    }

    SigmfMetadata find_metadata() {
        std::optional<SigmfMetadata> metadata;
        while (!metadata || input_.size()) {
            const auto member = next(members_);
            if (!member) break;
            if (has_extension(member->path, data_extension) && !input_.size() &&
                answers_to(without_extension(member->path), overrides_.recording))
                throw needs_a_file();
            if (!has_extension(member->path, meta_extension)) continue;
            if (names_.size() == most_archived)
                throw input_.refusal(fmt::format("holds more than {} recordings", most_archived));
            names_.emplace_back(without_extension(member->path));
            if (!answers_to(names_.back(), overrides_.recording) || ++matches_ > 1) continue;
            chosen_ = names_.back();
            const auto name = fmt::format("'{}' in {}", printable(member->path), input_.name());
            metadata = read_sigmf_metadata(input_, member->bytes, name, overrides_);
        }
        if (metadata) return *std::move(metadata);
        if (!names_.empty())
            throw input_.refusal(
                fmt::format("holds no recording '{}'; set 'recording' to one of {}",
                            printable(overrides_.recording), listed(names_)));
        const bool cut =
            members_.damaged() || input_.position() > input_.size().value_or(to_the_end);
        throw input_.refusal(
            cut ? "is a tar archive that is truncated or damaged before any .sigmf-meta file"
                : "is a tar archive with no .sigmf-meta file");
    }

    std::optional<TarMember> find_dataset(const SigmfMetadata& metadata) {
        const auto folder = chosen_.substr(0, chosen_.rfind('/') + 1);
        const auto& named = dataset_name(metadata, input_);
        const auto wanted = named.empty() ? chosen_ + std::string{data_extension} : folder + named;
        auto members = input_.size() ? TarMembers{} : members_;
        while (auto member = next(members)) {
            const auto& path = member->path;
            if (path != wanted &&
                !(has_extension(path, data_extension) && without_extension(path) == chosen_))
                continue;
            if (member->sparse)
                throw input_.refusal("stores its samples as a sparse file; unpack it first");
            return member;
        }
        if (metadata.metadata_only) return std::nullopt;
        if (!input_.size()) throw needs_a_file();
        throw input_.refusal(fmt::format("lacks the dataset '{}'", printable(wanted)));
    }

    InputError needs_a_file() const {
        return input_.refusal(
            "is a SigMF archive whose samples do not follow their metadata, so it cannot be read "
            "from a pipe; save it as a file");
    }

    Input& input_;
    const RecordingOverrides& overrides_;
    TarMembers members_;
    std::vector<std::string> names_;
    std::string chosen_;
    std::size_t matches_ = 0;
};

}  // namespace

std::optional<fs::path> find_beside(const fs::path& path, std::string_view extension) {
    auto wanted = fs::path{path}.replace_extension(extension);
    std::error_code error;
    if (fs::exists(wanted, error)) return wanted;
    const auto folder = path.has_parent_path() ? path.parent_path() : ".";
    for (fs::directory_iterator entry{folder, error}; !error && entry != fs::directory_iterator{};
         entry.increment(error)) {
        const auto& other = entry->path();
        if (other.stem() == path.stem() && has_extension(other.native(), extension)) return other;
    }
    return std::nullopt;
}

Recording describe_sigmf_pair(Input& input, const RecordingOverrides& overrides) {
    auto metadata = metadata_in(input, overrides);
    const auto& named = dataset_name(metadata, input);
    const auto wanted = named.empty() ? fs::path{input.path()}.replace_extension(data_extension)
                                      : input.path().parent_path() / named;
    std::error_code error;
    // A pair that was renamed still names its old dataset.
    const auto found =
        fs::exists(wanted, error) ? wanted : find_beside(input.path(), data_extension);
    if (!found && metadata.metadata_only)
        return describe_sigmf(std::move(metadata), std::nullopt, overrides,
                              read_file_name(input.path().filename().native()));
    if (!found)
        throw input.refusal(fmt::format("lacks its dataset '{}'", printable(wanted.native())));
    input = Input{*found == "-" ? "./-" : *found};
    return describe_file(std::move(metadata), input, overrides);
}

std::optional<Recording> describe_sigmf_dataset(Input& input, const RecordingOverrides& overrides,
                                                std::string& warning) {
    const bool conforming = has_extension(input.path().native(), data_extension);
    // Other files seldom have metadata, and may be among thousands, so their folder is not
    // searched.
    const auto path = conforming ? find_beside(input.path(), meta_extension)
                                 : fs::path{input.path()}.replace_extension(meta_extension);
    if (std::error_code error; !path || !fs::exists(*path, error)) return std::nullopt;
    SigmfMetadata metadata;
    try {
        Input file{*path};
        metadata = metadata_in(file, overrides);
    } catch (const InputError& error) {
        if (conforming) throw;
        warning = fmt::format("is read without the SigMF metadata beside it: {}", error.what());
        return std::nullopt;
    }
    if (!conforming && metadata.dataset != input.path().filename()) return std::nullopt;
    return describe_file(std::move(metadata), input, overrides);
}

Recording describe_sigmf_archive(Input& input, const RecordingOverrides& overrides) {
    return ArchiveDescriber{input, overrides}.describe();
}

}  // namespace spectrad
