# spectrad_library(NAME SOURCES file... [USES layer...] [LINKS target...])
#
# Makes the library spectrad_NAME from this folder. USES names the folders of src/ whose headers it
# may include; including any other stops the configuration. Subfolders add to the library with
# target_sources().
function(spectrad_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LINKS")
    add_library(spectrad_${name} STATIC ${ARG_SOURCES})
    target_include_directories(spectrad_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    list(TRANSFORM ARG_USES PREPEND spectrad_ OUTPUT_VARIABLE layers)
    target_link_libraries(spectrad_${name} PUBLIC ${layers} PRIVATE ${ARG_LINKS})

    file(GLOB_RECURSE files *.h *.cpp)
    foreach(file IN LISTS files)
        file(STRINGS ${file} includes REGEX "^#include \"[a-z_]+/")
        foreach(line IN LISTS includes)
            string(REGEX REPLACE "^#include \"([a-z_]+)/.*" "\\1" layer "${line}")
            if(NOT layer STREQUAL name AND NOT layer IN_LIST ARG_USES)
                message(SEND_ERROR "${file}: src/${name} may not use src/${layer}")
            endif()
        endforeach()
    endforeach()
endfunction()

# spectrad_keep_small(NAME): for a library that no sample passes through, where size matters more.
function(spectrad_keep_small name)
    if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT SPECTRAD_SANITIZE)
        target_compile_options(spectrad_${name} PRIVATE -Os)
    endif()
endfunction()
