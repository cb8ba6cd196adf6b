spectrad_test(report SOURCES report_test.cpp LINKS spectrad_views)

add_library(no_unnamed_files MODULE no_unnamed_files.c)
