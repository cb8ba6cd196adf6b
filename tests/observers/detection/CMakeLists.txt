# Apart from the tests, so that it is optimised.
add_library(detection_scene STATIC scene.cpp)
target_link_libraries(detection_scene PUBLIC spectrad_observers)

spectrad_test(detection
    SOURCES bin_index_test.cpp channel_test.cpp floor_test.cpp loops_test.cpp tracking_test.cpp
    LINKS detection_scene allocation_counter)
