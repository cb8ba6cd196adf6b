# spectrad_fuzz(NAME [LINKS target...])
#
# Makes the program fuzz_NAME from NAME.cpp, which implements target.h. Ordinarily it tries a fixed
# series of mutations, under CTest. In the build of scripts/fuzz it is a libFuzzer program.
function(spectrad_fuzz name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINKS")
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_main ${ARG_LINKS})
    if(NOT SPECTRAD_SANITIZE MATCHES fuzzer)
        add_test(NAME fuzz_${name} COMMAND fuzz_${name})
        set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 900)
    endif()
endfunction()

if(SPECTRAD_SANITIZE MATCHES fuzzer)
    add_library(fuzz_main OBJECT main_libfuzzer.cpp)
    target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
    add_library(fuzz_main OBJECT main_seeded.cpp)
    # Never linked here; built so that it is compiled and linted with the rest.
    add_library(fuzz_main_libfuzzer OBJECT main_libfuzzer.cpp)
    target_link_libraries(fuzz_main_libfuzzer PRIVATE spectrad_core)
endif()
target_include_directories(fuzz_main PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_main PUBLIC spectrad_core)

add_library(play_recording STATIC recording.cpp)
target_link_libraries(play_recording PUBLIC recording_support)

spectrad_fuzz(file_name LINKS spectrad_sources)
spectrad_fuzz(quantity)
spectrad_fuzz(sigmf LINKS play_recording)
spectrad_fuzz(tags LINKS spectrad_formats)
spectrad_fuzz(wav LINKS play_recording)
