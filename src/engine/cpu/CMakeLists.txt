# Adds the kernels that generator/ writes for a target, as the files kernels_TARGET.SUFFIX.
function(generate_kernels target)
    file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
    list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_BINARY_DIR}/kernels_${target}.
         OUTPUT_VARIABLE sources)
    add_custom_command(OUTPUT ${sources}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
                ${target} ${CMAKE_CURRENT_BINARY_DIR}
        DEPENDS ${generator}
        COMMENT "Generating the ${target} kernels")
    target_sources(spectrad_cpu_kernels PRIVATE ${sources})
endfunction()

add_library(spectrad_cpu_kernels STATIC)
target_include_directories(spectrad_cpu_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
generate_kernels(plain cpp)
if(SPECTRAD_ARCH STREQUAL armv7)
    generate_kernels(neon32 cpp S)
elseif(SPECTRAD_ARCH STREQUAL aarch64)
    generate_kernels(neon64 cpp)
elseif(SPECTRAD_ARCH STREQUAL x86_64)
    generate_kernels(avx2 cpp S)
    generate_kernels(avx512 cpp S)
endif()

spectrad_library(engine_cpu USES core engine LINKS spectrad_cpu_kernels)
spectrad_vectorise_loops(staging.cpp)
spectrad_vectorise(periodogram.cpp)
