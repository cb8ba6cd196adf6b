spectrad_library(core LINKS spdlog::spdlog)
target_link_libraries(spectrad_core PUBLIC fmt::fmt Threads::Threads)
spectrad_vectorise(decibels.cpp)
