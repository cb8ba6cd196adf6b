spectrad_test(service SOURCES service_test.cpp LINKS spectrad_service)
