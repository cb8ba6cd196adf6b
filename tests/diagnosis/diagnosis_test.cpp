#include <fmt/core.h>
#include <unistd.h>

#include "diagnosis/bench.h"
#include "diagnosis/findings.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/gpu/pretend_gpu.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::diagnosis;
namespace fs = std::filesystem;

namespace {

const gpu::DeviceReport mali{{.name = "Mali-T760", .is_gpu = true, .compute_units = 4}};
const gpu::LibraryReport no_loader{"libOpenCL.so.1", false, {}, "cannot open"};
const gpu::LibraryReport bare_loader{"libOpenCL.so.1", true};
const gpu::LibraryReport no_libmali{"libmali.so", false, {}, "cannot open"};
const gpu::LibraryReport libmali{"libmali.so", true, {{"ARM Platform", "OpenCL 1.2", {mali}}}};

/// The problems as "id: cause Fix: fix", a line each.
std::string problems(const Findings& findings) {
    std::string text;
    for (const auto& it : findings)
        if (it.is_problem()) text += fmt::format("{}: {} Fix: {}\n", it.id, it.text, it.fix);
    return text;
}

std::string facts(const Findings& findings) {
    std::string text;
    for (const auto& it : findings)
        if (!it.is_problem()) text += it.text + '\n';
    return text;
}

struct Board {
    std::string hardware_problems() const { return problems(examine_gpu_hardware(machine, false)); }

    void set_clock(const char* governor, const char* now, const char* limit) const {
        const fs::path node = "sys/class/devfreq/ffa30000.gpu";
        root.write(node / "available_frequencies", "100000000 200000000 400000000 600000000\n");
        root.write(node / "governor", governor);
        root.write(node / "cur_freq", now);
        root.write(node / "max_freq", limit);
    }

    test::TemporaryFolder root;
    Machine machine{root.path()};
};

BenchRow row(unsigned threads, double msamples_per_s, double cpu_share, double error_db = 1e-5) {
    return {threads ? "neon" : "opencl",
            threads ? "CPU" : "Mali",
            threads,
            threads == 0,
            "",
            {msamples_per_s, cpu_share, 0.001, error_db}};
}

}  // namespace

TEST_CASE_METHOD(Board, "a healthy board has no problem") {
    root.write("dev/mali0", "");
    root.write("proc/device-tree/model", std::string{"ASUS Tinker Board"} + '\0');
    root.write("proc/cpuinfo", "model name\t: ARMv7 Processor\nFeatures\t: half neon vfpv4 tls\n");
    root.write("etc/os-release", "NAME=x\nPRETTY_NAME=\"Debian 10\"\n");
    root.write("proc/sys/kernel/osrelease", "4.4.194\n");
    set_clock("simple_ondemand\n", "100000000\n", "600000000\n");
    CHECK_THAT(facts(examine_system(machine)),
               contains_text("Board: ASUS Tinker Board\nSystem: Debian 10, kernel 4.4.194\n"
                             "Processor: ARMv7 Processor") &&
                   contains_text("Vector features: neon vfpv4\n"));
    CHECK(facts(examine_gpu_hardware(machine, true)) ==
          "/dev/mali0 can be used\nGPU clock: 100 MHz of 600 MHz, governor simple_ondemand\n");
    CHECK(hardware_problems().empty());

    // Its driver is found even without a loader.
    const auto findings = examine_opencl(machine, {{no_loader, libmali}, {}, {{mali, ""}}});
    CHECK(problems(findings).empty());
    CHECK_THAT(facts(findings),
               contains_text("Mali-T760 (GPU, 4 compute units): self-test passed"));
    CHECK_THAT(facts(findings), contains_text("'backend: auto' takes Mali-T760"));
}

TEST_CASE_METHOD(Board, "no loader") {
    CHECK_THAT(problems(examine_opencl(machine, {{no_loader, no_libmali}})),
               contains_text("no_loader") && contains_text("apt install ocl-icd-libopencl1"));
}

TEST_CASE_METHOD(Board, "no .icd file") {
    root.write("etc/OpenCL/vendors/mali.icd.disabled", "libmali.so");
    CHECK_THAT(problems(examine_opencl(machine, {{bare_loader}, find_icd_files(machine)})),
               contains_text("no_icd_file: There is no .icd file in /etc/OpenCL/vendors"));
}

TEST_CASE_METHOD(Board, "an .icd file whose library is missing") {
    root.write("etc/OpenCL/vendors/mali.icd", "libMaliOpenCL.so.1\r\n");
    root.write("etc/OpenCL/vendors/none.icd", "");
    CHECK_THAT(problems(examine_opencl(machine, {{bare_loader}, find_icd_files(machine)})),
               contains_text("vendors/mali.icd names libMaliOpenCL.so.1, which is missing") &&
                   contains_text("none.icd is empty") && !contains_text("no_icd_file"));
}

TEST_CASE_METHOD(Board, "a driver that works, but not through the loader") {
    CHECK_THAT(problems(examine_opencl(machine, {{bare_loader}, {{"mali.icd", libmali}}})),
               contains_text("icd_file_unused") && contains_text("opencl_library to libmali.so"));
}

TEST_CASE_METHOD(Board, ".icd files are looked for where the loader looks") {
    root.write("etc/OpenCL/vendors/a.icd", "liba.so");
    root.write("etc/OpenCL/vendors/b.icd", "libb.so");
    root.write("opt/c.icd", "libc3.so");
    const auto [value, library] =
        GENERATE(table<const char*, const char*>({{"/opt", "libc3.so"},
                                                  {"/opt/c.icd", "libc3.so"},
                                                  {"b.icd", "libb.so"},
                                                  {"x.so", "x.so"}}));
    machine.environment["OCL_ICD_VENDORS"] = value;
    const auto files = find_icd_files(machine);
    REQUIRE(files.size() == 1);
    CHECK(files[0].library.name == library);
}

TEST_CASE_METHOD(Board, "no access to the GPU's node") {
    const std::string node = GENERATE("dev/mali0", "dev/dri/renderD128");
    const auto path = root.write(node, "");
    root.write("etc/group", fmt::format("video:x:{}:\n", ::getegid()));
    machine.access_error = [](const auto&) { return EACCES; };
    fs::permissions(path, fs::perms{0660});
    CHECK_THAT(hardware_problems(),
               contains_text("no_device_access: This user cannot open /" + node) &&
                   contains_text("usermod -aG video"));
    root.write(".dockerenv", "");
    CHECK_THAT(hardware_problems(), contains_text(fmt::format("--group-add {}", ::getegid())));
    fs::permissions(path, fs::perms{0600});
    CHECK_THAT(hardware_problems(), contains_text("udev"));
    machine.access_error = [](const auto&) { return EPERM; };
    CHECK_THAT(hardware_problems(), contains_text("DeviceAllow=/" + node));
}

TEST_CASE_METHOD(Board, "Panfrost without Mesa") {
    root.write("dev/dri/renderD128", "");
    root.write("sys/bus/platform/drivers/panfrost/ffa30000.gpu", "");
    CHECK_THAT(hardware_problems(),
               contains_text("no_mesa_driver") && contains_text("apt install libegl1"));
    CHECK(problems(examine_gpu_hardware(machine, true)).empty());
}

TEST_CASE_METHOD(Board, "a Mali under Mesa needs no OpenCL") {
    const gpu::DeviceReport panfrost{
        {"Mali-T760 (Panfrost)", gpu::Api::gles, gpu::Path::persistent, true}};
    const GpuSetup setup{{no_loader, no_libmali},
                         {},
                         {{panfrost, ""}},
                         {{"libEGL.so.1", true, {{"EGL", "", {panfrost}}}}}};
    CHECK(problems(examine_opencl(machine, setup)).empty());
    CHECK_THAT(facts(examine_opencl(machine, setup)),
               contains_text("takes Mali-T760 (Panfrost), through gles"));
    CHECK_THAT(facts(examine_gles(setup)),
               contains_text("self-test passed; it gets samples in place"));
}

TEST_CASE_METHOD(Board, "a container that was not given the GPU") {
    CHECK(hardware_problems().empty());
    root.write(GENERATE(".dockerenv", "run/.containerenv"), "");
    CHECK_THAT(hardware_problems(),
               contains_text("container_without_gpu") && contains_text("--device /dev/mali0"));
    root.write("dev/mali0", "");
    CHECK(hardware_problems().empty());
}

TEST_CASE_METHOD(Board, "a GPU without a kernel driver") {
    root.write("sys/bus/platform/devices/ffa30000.gpu", "");
    CHECK_THAT(hardware_problems(), contains_text("no_kernel_driver"));
}

TEST_CASE_METHOD(Board, "a GPU clock held low") {
    set_clock("simple_ondemand", "200000000", "200000000");
    CHECK_THAT(hardware_problems(),
               contains_text("gpu_clock_low: The GPU's clock is capped at 200 MHz of 600 MHz") &&
                   contains_text("echo 600000000 | sudo tee /sys/class/devfreq/ffa30000.gpu/max"));
    set_clock(GENERATE("powersave", "userspace"), "100000000", "0");
    CHECK_THAT(hardware_problems(), contains_text("holds the GPU's clock at 100 MHz"));
    set_clock("userspace", "600000000", "0");
    CHECK(hardware_problems().empty());
}

TEST_CASE_METHOD(Board, "a device that fails its self-test is not taken") {
    const auto findings = examine_opencl(machine, {{libmali}, {}, {{mali, "bin 3 is wrong"}}});
    CHECK_THAT(problems(findings), contains_text("self_test_failed") && contains_text("bin 3"));
    CHECK_THAT(facts(findings), contains_text("takes the CPU engine"));
}

TEST_CASE("the bench measures an engine's error") {
    const auto moods = std::make_shared<test::Moods>();
    Job job = bench_job(256);
    job.slot_frames = 16;
    test::PretendGpu engine{moods, job};
    CHECK(measure(engine, 0.01, [](double) {}).error_db < 0.001);
    moods->gain = 2;
    CHECK(measure(engine, 0.01, [](double) {}).error_db == Approx(3.0103).margin(0.001));
}

TEST_CASE("the bench advises a GPU only if it is right, frees the processor and keeps up") {
    const auto neon = row(1, 35, 1), all_cores = row(4, 130, 4);
    CHECK(advise({neon, all_cores, row(0, 80, 0.1)}).device == "Mali");
    CHECK(advise({neon, all_cores}).backend == "cpu");
    CHECK(advise({neon, row(0, 30, 1)}).backend == "cpu");
    CHECK(advise({neon, row(0, 5, 0.01)}).backend == "cpu");
    CHECK(advise({neon, row(0, 80, 0.1, 0.5)}).backend == "cpu");
}
