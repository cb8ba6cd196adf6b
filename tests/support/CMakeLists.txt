add_library(test_oracle STATIC engine_check.cpp oracle.cpp signals.cpp)
target_include_directories(test_oracle PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_oracle PUBLIC spectrad_core)

add_library(test_support STATIC temporary_folder.cpp)
target_link_libraries(test_support PUBLIC test_oracle)

if(Catch2_VERSION VERSION_LESS 3)
    add_library(catch_main STATIC catch_main.cpp)
    target_compile_options(catch_main PRIVATE -O0)
    target_link_libraries(catch_main PUBLIC Catch2::Catch2)
    target_link_libraries(test_support PUBLIC catch_main)
else()
    target_link_libraries(test_support PUBLIC Catch2::Catch2WithMain)
endif()

# Replaces operator new, so only the tests that count allocations link it.
add_library(allocation_counter OBJECT allocation_counter.cpp)
