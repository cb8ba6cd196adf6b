#include "fakes/t760/program.h"

#include <sstream>

using namespace t760;

namespace {

std::string seal_of(const std::string& body) {
    return "T760 " + std::to_string(std::hash<std::string>{}(body));
}

std::string binary_of(const Program& program) {
    const auto body = program.generated + '\n' + program.options + '\n' + program.source;
    return seal_of(body) + '\n' + body;
}

std::shared_ptr<Program> program_in(const std::string& binary) {
    std::istringstream lines{binary};
    auto program = std::make_shared<Program>();
    std::string seal;
    std::getline(lines, seal);
    std::getline(lines, program->generated);
    std::getline(lines, program->options);
    std::getline(lines, program->source, '\0');
    program->from_binary = true;
    return binary_of(*program) == binary ? program : nullptr;
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** parts,
                                     const size_t* lengths, cl_int* error) {
    return create(__func__, error, [&] {
        find<Context>(context);
        auto program = std::make_shared<Program>();
        for (cl_uint k = 0; k < count; ++k)
            program->source.append(parts[k],
                                   lengths && lengths[k] ? lengths[k] : std::strlen(parts[k]));
        return hand_out<cl_program>(program);
    });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint, const cl_device_id*,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* status, cl_int* error) {
    return create(__func__, error, [&] {
        find<Context>(context);
        auto program = program_in({reinterpret_cast<const char*>(*binaries), *lengths});
        if (status) *status = program ? CL_SUCCESS : CL_INVALID_BINARY;
        if (!program) throw Refusal{CL_INVALID_BINARY};
        return hand_out<cl_program>(program);
    });
}

cl_int clBuildProgram(cl_program handle, cl_uint, const cl_device_id*, const char* options,
                      void (*)(cl_program, void*), void*) {
    return call(__func__, [&] {
        const auto program = find<Program>(handle);
        if (!program->from_binary && options) program->options = options;
        program->compiled = compile(program->source, program->options);
        if (!program->compiled.real)
            violate(CL_BUILD_PROGRAM_FAILURE, "the compiler refuses: " + program->compiled.log);
    });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id, cl_program_build_info what,
                             size_t room, void* into, size_t* size) {
    return call(__func__, [&] {
        if (what != CL_PROGRAM_BUILD_LOG) throw Refusal{CL_INVALID_VALUE};
        Answer{room, into, size}.text(find<Program>(handle)->compiled.log);
    });
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info what, size_t room, void* into,
                        size_t* size) {
    return call(__func__, [&] {
        const auto binary = binary_of(*find<Program>(handle));
        const Answer answer{room, into, size};
        if (what == CL_PROGRAM_NUM_DEVICES) return answer.as<cl_uint>(1);
        if (what == CL_PROGRAM_BINARY_SIZES) return answer.as<std::size_t>(binary.size());
        if (what != CL_PROGRAM_BINARIES) throw Refusal{CL_INVALID_VALUE};
        if (into) binary.copy(*static_cast<char**>(into), binary.size());
        if (size) *size = sizeof(char*);
    });
}
