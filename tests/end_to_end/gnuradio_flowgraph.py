"""Usage: gnuradio_flowgraph.py ENDPOINT KEY PASS_TAGS VECTOR_LENGTH

Publishes a tone 50 kHz above the centre at 250 kS/s, from a real GNU Radio ZMQ PUB Sink. Tags move
the centre between 145 MHz and 5.8 GHz every 51,200 samples, among tags of every other type.
"""

import sys

import numpy as np
import pmt
from gnuradio import blocks, gr, zeromq

RATE, DWELL = 250_000, 51_200


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.intern("test")))


def other_values():
    yield from (pmt.PMT_T, pmt.PMT_F, pmt.PMT_NIL, pmt.intern("text"), pmt.from_complex(1 + 2j))
    yield from (pmt.from_long(-3), pmt.from_long(-(2**40)), pmt.cons(pmt.PMT_T, pmt.PMT_F))
    yield pmt.make_tuple(pmt.from_uint64(1_700_000_000), pmt.from_double(0.25))
    yield pmt.make_vector(3, pmt.from_long(1))
    yield pmt.to_pmt({"a": 1, "b": {"c": 2.5}})
    for kind in "u8 s8 u16 s16 u32 s32 u64 s64 f32 f64 c32 c64".split():
        yield getattr(pmt, f"make_{kind}vector")(3, 1)


def main(endpoint, key, pass_tags, vector_length):
    length = int(vector_length)
    tags = [
        tag(0, "rx_freq", pmt.from_double(145e6)),
        tag(0, "rx_rate", pmt.from_double(RATE)),
        tag(DWELL, "rx_freq", pmt.from_uint64(5_800_000_000)),
        *(tag(1024 * n, "other", value) for n, value in enumerate(other_values())),
    ]
    samples = 0.5 * np.exp(2j * np.pi * 50e3 / RATE * np.arange(2 * DWELL))
    chain = [
        blocks.vector_source_c(samples.tolist(), True, 1, tags),
        blocks.throttle(gr.sizeof_gr_complex, RATE),
        blocks.stream_to_vector(gr.sizeof_gr_complex, length),
        zeromq.pub_sink(gr.sizeof_gr_complex, length, endpoint, 100, pass_tags == "True", -1, key),
    ]
    flowgraph = gr.top_block()
    flowgraph.connect(*chain)
    flowgraph.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
