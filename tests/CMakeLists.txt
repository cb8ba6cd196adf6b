find_package(Catch2 REQUIRED)

add_subdirectory(support)

# spectrad_test(NAME SOURCES file... [LINKS target...])
#
# Makes the Catch2 program NAME_test and registers it with CTest. Cases tagged [.full] are slow:
# they are registered apart, under the label "full".
function(spectrad_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINKS")
    add_executable(${name}_test ${ARG_SOURCES})
    target_link_libraries(${name}_test PRIVATE test_support ${ARG_LINKS})
    # Catch2's macros take several times as long to compile when they are optimised.
    target_compile_options(${name}_test PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name}_test --warn NoAssertions)
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
    foreach(source IN LISTS ARG_SOURCES)
        file(STRINGS ${source} slow REGEX "\\[\\.full\\]")
        if(slow)
            add_test(NAME ${name}_full COMMAND ${name}_test --warn NoAssertions [full])
            set_tests_properties(${name}_full PROPERTIES LABELS full TIMEOUT 3600)
            break()
        endif()
    endforeach()
endfunction()

add_subdirectory(fakes/rtlsdr)
add_subdirectory(fakes/soapy)
add_subdirectory(fakes/t760)
add_subdirectory(core)
add_subdirectory(engine)
add_subdirectory(diagnosis)
add_subdirectory(fuzz)
add_subdirectory(service)
add_subdirectory(sources/live)
add_subdirectory(sources/recordings)
add_subdirectory(pipeline)
