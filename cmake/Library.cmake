# spectrad_unite(TARGET FILE...): under SPECTRAD_UNITE, compiles the files of each folder as one,
# in a third of the time. So two files of a folder must not give a private thing the same name.
function(spectrad_unite target)
    if(NOT SPECTRAD_UNITE)
        return()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # One file's private names are now in sight of the next. The preset `apart` has each alone.
    target_compile_options(${target} PRIVATE -Wno-shadow -Wno-subobject-linkage)
    foreach(file IN LISTS ARGN)
        get_filename_component(folder ${file} ABSOLUTE)
        get_filename_component(folder ${folder} DIRECTORY)
        get_filename_component(folder ${folder} NAME)
        set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder})
    endforeach()
endfunction()

# spectrad_library(NAME [SMALL [FAST file...]] [FILES file...] [USES folder...] [LINKS target...])
#
# Makes the library spectrad_NAME from FILES, or else from all that is in this folder and below it,
# so that a new file needs no line here. USES names the other folders of src/ whose headers it may
# include, such as engine/gpu; check_layers.cmake holds it to that at every build. SMALL is for code
# that no sample passes through, where size matters more than speed. FAST names the files that
# are exceptions.
function(spectrad_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "SMALL" "" "FAST;FILES;USES;LINKS")
    set(target spectrad_${name})
    if(ARG_FILES)
        list(TRANSFORM ARG_FILES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
    else()
        file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cpp)
    endif()
    add_library(${target} STATIC ${files})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
    spectrad_unite(${target} ${files})
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    list(TRANSFORM ARG_USES REPLACE / _ OUTPUT_VARIABLE layers)
    list(TRANSFORM layers PREPEND spectrad_)
    target_link_libraries(${target} PUBLIC ${layers} PRIVATE ${ARG_LINKS})
    if(ARG_SMALL AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT SPECTRAD_SANITIZE)
        target_compile_options(${target} PRIVATE -Os)
        set_source_files_properties(${ARG_FAST} PROPERTIES COMPILE_OPTIONS -O2)
    elseif(ARG_SMALL AND SPECTRAD_SANITIZE STREQUAL thread)
        target_compile_options(${target} PRIVATE -O0) # It builds in half the time.
    endif()

    file(RELATIVE_PATH own ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
    set(checker ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake)
    add_custom_command(OUTPUT layers.checked
        COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOWN=${own} "-DUSES=${ARG_USES}" -P ${checker}
        COMMAND ${CMAKE_COMMAND} -E touch layers.checked
        DEPENDS ${files} ${checker}
        COMMENT "Checking what src/${own} includes"
        VERBATIM)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/layers.checked)
endfunction()

# spectrad_vectorise(FILE...): GCC keeps float arithmetic out of NEON, which flushes denormals,
# unless it is told that this does not matter.
function(spectrad_vectorise)
    if(SPECTRAD_ARCH STREQUAL armv7)
        set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -funsafe-math-optimizations)
    endif()
endfunction()

# spectrad_vectorise_loops(FILE...): for plain loops, which the compiler has to vectorise. Their sums
# may be reordered. NaN and infinity still pass through.
function(spectrad_vectorise_loops)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-O3;-funsafe-math-optimizations")
endfunction()
