spectrad_library(receiver USES core sources)
