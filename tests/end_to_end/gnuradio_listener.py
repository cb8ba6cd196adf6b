"""Usage: gnuradio_listener.py FOLDER ENDPOINT COUNT OUTPUT

Runs the example flowgraph, which grcc has compiled into FOLDER, with a tap on its ZMQ SUB Source.
Saves the first COUNT vectors.
"""

import importlib
import sys

import numpy as np
from gnuradio import blocks
from PyQt5 import Qt

from harness import wait_until


def main(folder, endpoint, count, output):
    sys.path.insert(0, folder)
    application = Qt.QApplication([])
    flowgraph = importlib.import_module("spectrad_spectrum").spectrad_spectrum(endpoint=endpoint)
    tap = blocks.vector_sink_f(flowgraph.bins)
    flowgraph.connect(flowgraph.spectra, tap)
    flowgraph.show()
    flowgraph.start()

    def has_all():
        application.processEvents()
        return len(tap.data()) >= int(count) * flowgraph.bins

    wait_until(has_all, "the spectra")
    flowgraph.stop()
    flowgraph.wait()
    np.save(output, np.reshape(tap.data(), (-1, flowgraph.bins)))


if __name__ == "__main__":
    main(*sys.argv[1:])
