find_package(PNG REQUIRED)
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
spectrad_library(views SMALL
    FAST curve.cpp page/gatherer.cpp page/reduction.cpp pictures/overall.cpp pictures/waterfall.cpp
    USES core analysis formats observers sinks
    LINKS cppzmq nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
target_include_directories(spectrad_views SYSTEM PRIVATE ${STB_INCLUDE_DIR})

# A font suits every processor, so a cross build takes this machine's.
find_file(SPECTRAD_FONT DejaVuSans.ttf
    PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF truetype
    DOC "The TrueType font that is compiled in, for the type in pictures"
    NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(packed_font ${CMAKE_CURRENT_BINARY_DIR}/font.packed)
add_custom_command(OUTPUT ${packed_font}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/pictures/pack_font.py
            ${SPECTRAD_FONT} ${packed_font}
    DEPENDS pictures/pack_font.py ${SPECTRAD_FONT}
    VERBATIM)
set_source_files_properties(pictures/font.S PROPERTIES
    COMPILE_DEFINITIONS FONT_FILE="${packed_font}"
    OBJECT_DEPENDS ${packed_font})

file(GLOB page_files CONFIGURE_DEPENDS page/site/*)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.inc)
add_custom_command(OUTPUT ${page_source}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/page/pack_page.py
            ${page_source} ${page_files}
    DEPENDS ${page_files} page/pack_page.py
    VERBATIM)
target_include_directories(spectrad_views PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_sources(spectrad_views PRIVATE pictures/font.S ${page_source})

# Extremes become vector code only if their values are known to be finite.
set_source_files_properties(page/level_codes.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
