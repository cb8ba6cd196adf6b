find_path(GLES_INCLUDE_DIR GLES3/gl31.h REQUIRED)
find_path(EGL_INCLUDE_DIR EGL/egl.h REQUIRED)
spectrad_library(engine_gles USES core engine/gpu LINKS ${CMAKE_DL_LIBS})
target_include_directories(spectrad_engine_gles SYSTEM PUBLIC ${GLES_INCLUDE_DIR} ${EGL_INCLUDE_DIR})
