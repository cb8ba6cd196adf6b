if(CMAKE_CROSSCOMPILING AND SPECTRAD_ARCH STREQUAL armv7)
    # on-t760 builds the one that it uses; this one is here to be linted with the rest.
    add_library(t760_bridge OBJECT bridge/device.c bridge/interpreter.c bridge/time64.c)
    # Only the cross compiler's own headers have the DRM's, and clang-tidy does not know of those.
    target_compile_options(t760_bridge PRIVATE -D_GNU_SOURCE -U_TIME_BITS -U_FILE_OFFSET_BITS
                                               -idirafter/usr/arm-linux-gnueabihf/include)
endif()

# The interpreter runs on the host, whatever the guest is.
if(CMAKE_CROSSCOMPILING)
    return()
endif()

add_library(midgard STATIC midgard/alu_decode.cpp midgard/alu_execute.cpp midgard/job.cpp
                           midgard/load_store.cpp midgard/shader.cpp)
target_include_directories(midgard PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(midgard PUBLIC fmt::fmt)
# The GPU rounds after each multiplication and each addition.
target_compile_options(midgard PRIVATE -O3 -ffp-contract=off)

add_executable(midgard_run midgard/main.cpp)
target_link_libraries(midgard_run PRIVATE midgard nlohmann_json::nlohmann_json)

spectrad_test(midgard SOURCES midgard_test.cpp LINKS midgard)
