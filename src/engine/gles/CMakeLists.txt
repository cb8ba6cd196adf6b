find_path(GLES_INCLUDE_DIR GLES3/gl31.h REQUIRED)
find_path(EGL_INCLUDE_DIR EGL/egl.h REQUIRED)
target_include_directories(spectrad_engine SYSTEM PUBLIC ${GLES_INCLUDE_DIR} ${EGL_INCLUDE_DIR})
target_sources(spectrad_engine PRIVATE context.cpp driver.cpp library.cpp)
