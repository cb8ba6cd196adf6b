// Sparse files of over 4 GiB, whose last samples must be reached on a 32-bit system too.

#include <sys/mman.h>

#include "builders.h"
#include "played.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

constexpr std::uint64_t five_gib = std::uint64_t{5} << 30;
constexpr int marked = 1024;

struct LargeFile {
    const char* name;
    std::string header, trailer;
};

std::vector<LargeFile> large_files() {
    const auto claiming = [](std::uint64_t size) {
        return riff(format_chunk() + chunk("data", "", size));
    };
    const auto meta = tar_entry("a.sigmf-meta", sigmf_meta());
    return {{"raw.cs16", "", ""},
            {"wrapped.wav", claiming(five_gib), ""},
            {"wrapped-and-tagged.wav", claiming(five_gib), chunk("LIST", "INFOtags")},
            {"unfinished.wav", claiming(0), ""},
            {"streamed.wav", claiming(0xFFFF'FFFF), ""},
            {"rf64.wav", rf64_header(five_gib), chunk("LIST", "INFOtags")},
            {"ustar.sigmf", tar_header("a.sigmf-data", five_gib), meta},
            {"pax.sigmf",
             pax_entry("size", std::to_string(five_gib)) + tar_header("a.sigmf-data", 0), meta}};
}

/// The header, 5 GiB of cs16 that are silent but for the last few samples, and the trailer. It is
/// kept in memory, where a hole costs nothing; on a disk, reading one fills the page cache.
class SparseFile {
public:
    explicit SparseFile(const LargeFile& file) : path_{folder_.path() / file.name} {
        const auto write_at = [this](std::uint64_t offset, const std::string& bytes) {
            const auto written =
                ::pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
            REQUIRE(written == std::ssize(bytes));
        };
        const auto end = ramp(marked);
        write_at(0, file.header);
        write_at(file.header.size() + five_gib - end.size(), end + file.trailer);
        std::filesystem::create_symlink("/proc/self/fd/" + std::to_string(memory_.get()), path_);
    }

    const TemporaryFolder& folder() const { return folder_; }
    std::unique_ptr<Source> source() const { return make_source(FileSettings{path_}, {1000}); }

private:
    TemporaryFolder folder_;
    FileDescriptor memory_{::memfd_create("sparse", MFD_CLOEXEC)};
    std::filesystem::path path_;
};

void check_reads_to_the_end(const LargeFile& file) {
    CAPTURE(file.name);
    const SparseFile sparse{file};
    const auto source = sparse.source();
    std::vector<std::byte> room(1 << 20);
    for (std::uint64_t left = five_gib / 4 - marked; left > 0;) {
        const auto bytes = std::min<std::uint64_t>(room.size(), left * 4);
        const auto result = source->read(std::span{room}.first(bytes), std::chrono::seconds{1});
        if (result.status != ReadStatus::ok) FAIL("it ended with " << left << " samples to go");
        left -= result.samples;
    }
    CHECK(play(*source).bytes == ramp(marked));
}

}  // namespace

TEST_CASE("a recording of 5 GiB has its true length, whatever its size field says") {
    for (const auto& file : large_files()) {
        CAPTURE(file.name);
        CHECK(SparseFile{file}.source()->info().samples == five_gib / 4);
    }
}

TEST_CASE("samples that lie beyond 4 GiB are reached") {
    const SparseFile sparse{{"x.dat", "", ""}};
    const auto skip =
        "{\"core:header_bytes\": " + std::to_string(five_gib - ramp(marked).size()) + "}";
    const auto meta =
        sparse.folder().write("x.sigmf-meta", sigmf_meta(skip, R"(, "core:dataset": "x.dat")"));
    CHECK(play({meta}).bytes == ramp(marked));
}

TEST_CASE("every kind of recording of 5 GiB is read to its last sample") {
    for (const auto& file : large_files()) check_reads_to_the_end(file);
}
