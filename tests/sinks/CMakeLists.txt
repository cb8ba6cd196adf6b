spectrad_test(outputs SOURCES zmq_backlog_test.cpp LINKS spectrad_sinks)
spectrad_test(clips SOURCES clips_test.cpp LINKS spectrad_sinks)
spectrad_test(history SOURCES history_test.cpp LINKS spectrad_formats)
add_subdirectory(logs)

add_library(stand_in_names MODULE stand_in_names.c)
target_link_libraries(stand_in_names PRIVATE ${CMAKE_DL_LIBS})
