#include "formats/logs/file_index.h"

#include <fcntl.h>

#include <fstream>

#include "core/files.h"
#include "formats/logs/file_io.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::logs;
namespace fs = std::filesystem;

namespace {

/// Goes through a log's rotations, with old files of one byte.
struct Rotations {
    test::TemporaryFolder folder;
    fs::path path = folder.path() / "log", index_path = folder.path() / ".log.index";
    FileIndex index{path};
    std::uint64_t written_bytes = 0;

    void rotate(Stamp stamp) {
        counted([&] {
            index.set_current({.head = std::string(96, 'x'),
                               .first = stamp,
                               .levels = "gain_db=" + std::to_string(stamp)});
        });
        const auto tag = name_stamp(stamp);
        const auto file = open_file(folder.write("log", "x"), O_RDONLY);
        counted([&] { index.add_old(tag, file.get()); });
        fs::rename(path, index.old_path(tag));
    }
    bool has(Stamp stamp) const { return fs::exists(index.old_path(name_stamp(stamp))); }

    template <class Change>
    void counted(Change change) {
        const auto id = file_id(index_path);
        const auto before = id ? fs::file_size(index_path) : 0;
        change();
        written_bytes += fs::file_size(index_path) - (file_id(index_path) == id ? before : 0);
    }
};

}  // namespace

TEST_CASE("a thousand rotations write under 2 kB of index each, and it proves every file") {
    Rotations log;
    for (Stamp stamp = 0; stamp < 1000; ++stamp) log.rotate(stamp);
    CHECK(log.written_bytes < 2'000'000);

    FileIndex again{log.path};
    CHECK(again.current().value().first == 999);
    again.trim_to(300);
    for (Stamp stamp = 0; stamp < 1000; ++stamp) {
        REQUIRE(log.has(stamp) == (stamp >= 700));
        REQUIRE(again.levels_of(name_stamp(stamp)) == "gain_db=" + std::to_string(stamp));
    }
}

TEST_CASE("a long index outlasts a torn line and its own deletion") {
    Rotations log;
    for (Stamp stamp = 0; stamp < 100; ++stamp) log.rotate(stamp);
    std::ofstream{log.index_path, std::ios::app} << "current 78 1 5 0 1";
    CHECK(FileIndex{log.path}.current().value().first == 99);
    if (GENERATE(false, true)) fs::remove(log.index_path);
    log.rotate(100);
    FileIndex again{log.path};
    CHECK(again.current().value().first == 100);
    again.trim_to(1);
    CHECK((log.has(100) && !log.has(0) && !log.has(99)));
}

TEST_CASE("a file that takes a deleted one's name is the newest") {
    Rotations log;
    for (Stamp stamp = 0; stamp < 100; ++stamp) log.rotate(stamp);
    log.index.trim_to(99);
    log.rotate(0);
    FileIndex{log.path}.trim_to(2);
    CHECK((log.has(0) && log.has(99) && !log.has(98)));
}
