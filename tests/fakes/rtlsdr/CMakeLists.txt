# It is preloaded into the system's rtl_tcp, which has no sanitizer runtime.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
add_library(fake_rtlsdr MODULE rtlsdr.cpp)
