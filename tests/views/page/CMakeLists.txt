spectrad_test(web SOURCES web_test.cpp LINKS spectrad_service)
