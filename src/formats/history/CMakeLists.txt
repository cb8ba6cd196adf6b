find_path(SQLITE_INCLUDE_DIR sqlite3.h REQUIRED)
spectrad_library(formats_history SMALL USES core formats LINKS ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(spectrad_formats_history SYSTEM PRIVATE ${SQLITE_INCLUDE_DIR})
set_source_files_properties(packing.cpp PROPERTIES COMPILE_OPTIONS -O2)
