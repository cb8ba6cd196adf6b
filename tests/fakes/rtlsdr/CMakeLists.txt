# It is preloaded into the system's rtl_tcp, which has no sanitizer runtime.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
add_library(fake_rtlsdr MODULE rtlsdr.cpp)
add_library(fake_rtlsdr_2 MODULE rtlsdr.cpp)
target_compile_definitions(fake_rtlsdr_2 PRIVATE KNOWS_THE_V4)
