target_sources(spectrad_cli PRIVATE
    canvas.cpp
    captions.cpp
    feed.cpp
    history.cpp
    keys.cpp
    live_view.cpp
    message.cpp
    painter.cpp
    plot.cpp
    scene.cpp
    terminal.cpp
    viewer.cpp
    watch.cpp
    wording.cpp
    zoom.cpp)
