#include "core/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/file_descriptor.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;

TEST_CASE("a small file is read whole, or refused with the cause") {
    const test::TemporaryFolder folder;
    const std::string bytes(64 << 10, 'a');
    const auto path = folder.write("full", bytes), fifo = folder.path() / "fifo";
    REQUIRE(::mkfifo(fifo.c_str(), 0600) == 0);
    CHECK((read_small_file(path, bytes.size()) == bytes));
    CHECK_THROWS_WITH(read_small_file(path, 63 << 10), "is larger than 63 KiB");
    CHECK_THROWS_WITH(read_small_file(fifo, 1024), "is not a plain file");
    CHECK_THROWS_WITH(read_small_file(folder.path() / "none", 1024), contains_text("No such file"));
    CHECK(read_system_file(folder.write("model", {" Tinker\n\0more", 13})) == "Tinker");
    CHECK(read_system_file(fifo).empty());
}

TEST_CASE("a file that is replaced is another file, and no draft is left") {
    const test::TemporaryFolder folder;
    const auto path = folder.write("index", "old");
    const FileDescriptor held{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    CHECK(is_file_at(held.get(), path));
    replace_file(path, "new");
    CHECK(read_system_file(path) == "new");
    CHECK_FALSE(is_file_at(held.get(), path));

    const auto taken = folder.write("folder/inner", "").parent_path();
    CHECK_THROWS_WITH(replace_file(taken, "new"), contains_text("cannot write folder"));
    CHECK(std::distance(std::filesystem::directory_iterator{folder.path()}, {}) == 2);
}
