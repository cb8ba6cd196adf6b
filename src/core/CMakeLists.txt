spectrad_library(core LINKS cppzmq spdlog::spdlog)
target_link_libraries(spectrad_core PUBLIC fmt::fmt Threads::Threads)
spectrad_vectorise(decibels.cpp)
# Maxima become vector code only if their values are known to be finite.
set_source_files_properties(maxima.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
