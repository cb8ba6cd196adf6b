"""Usage: gnuradio_iq_listener.py FOLDER ENDPOINT COUNT OUTPUT

Runs the listening example, which grcc has compiled into FOLDER, with taps on its source and its
demodulator, and ALSA's null device. Saves the first COUNT samples, their tags and their sound.
"""

import importlib
import json
import sys

import numpy as np
import pmt
from gnuradio import blocks

from harness import wait_until


def main(folder, endpoint, count, output):
    sys.path.insert(0, folder)
    example = importlib.import_module("spectrad_listen").spectrad_listen
    flowgraph = example(endpoint=endpoint, device="null")
    samples, sound = blocks.vector_sink_c(), blocks.vector_sink_f()
    flowgraph.connect(flowgraph.samples, samples)
    flowgraph.connect(flowgraph.demodulator, sound)
    flowgraph.start()
    wait_until(lambda: min(len(samples.data()), len(sound.data())) >= int(count), "the samples")
    flowgraph.stop()
    flowgraph.wait()
    tags = [(tag.offset, str(tag.key), pmt.to_python(tag.value)) for tag in samples.tags()]
    first = slice(int(count))
    np.savez(
        output, samples=samples.data()[first], sound=sound.data()[first], tags=json.dumps(tags)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
