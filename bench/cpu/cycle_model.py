"""Runs a trace of executed armv7 instructions through llvm-mca's model of a processor.

In the model every load hits L1, every branch is predicted and no store feeds a load. It ranks
schedules; it does not predict a board's speed.
"""

from __future__ import annotations

import re
import subprocess

from armcount import Profile

TARGET = ["-mattr=+neon,+vfp4,+hwdiv-arm"]
TRIPLE = "armv7a-linux-gnueabihf"
CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
BRANCH = re.compile(rf"(?:b|bl|bx|blx){CONDITION}|cbn?z|tb[bh]|svc")
UNMODELLED = {"mrc", "dmb", "ldrex", "strex", "pld", "pldw", "nop", "vmrs", "vmsr"}


def stand_in(line: str) -> str:
    """A plain instruction on the same registers, for one that the model lacks."""
    registers = re.findall(r"\b(?:r\d+|sb|sl|fp|ip|sp|lr)\b", line) or ["ip"]
    if line.startswith(("ldr", "str")):
        return f"{line[:3]} {registers[0]}, [{registers[-1]}]"
    return f"add {registers[0]}, {registers[-1]}, #1"


def in_halves(line: str) -> list[str]:
    """LLVM takes a list of four registers to be its first alone. The other three would then depend
    on whatever they held before the load, which chains each turn of a loop to the last."""
    match = re.match(r"(v(?:ld|st)[12]\.\d+) \{(d\d+, d\d+), (d\d+, d\d+)\}, \[(\w+)", line)
    if not match:
        return [line]
    return [f"{match[1]} {{{half}}}, [{match[4]}:128]" for half in (match[2], match[3])]


def rewritten(instruction: str) -> list[str]:
    """An executed ARM or Thumb instruction, as ARM code that llvm-mca models sanely."""
    op, _, operands = instruction.partition(" ")
    op = re.sub(r"\.[wn]$", "", op)
    if BRANCH.fullmatch(op):
        return ["b ."]  # A call would be charged 100 cycles.
    if re.fullmatch("it[te]*", op):
        return []
    if op in UNMODELLED:
        return [stand_in(operands)]
    op = {"addw": "add", "subw": "sub", "vswp": "vtrn.32"}.get(op, op)
    if match := re.match(r"(v?)(push|pop|ldm|stm)", op):  # The models cannot resolve a list.
        base = "sp" if match[2] in ("push", "pop") else re.split("[!,]", operands)[0]
        single = match[1] + ("ldr" if match[2] in ("pop", "ldm") else "str")
        listed = re.findall(r"\w+", operands.partition("{")[2].partition("}")[0])
        moves = [f"{single} {'lr' if name == 'pc' else name}, [{base}]" for name in listed]
        return moves + [f"add {base}, {base}, #4"] * ("!" in operands)
    # The models hold a written-back pointer for the whole latency of the load.
    match = re.fullmatch(r"(.*\[(\w+)(?::0x\w+|:\d+)?\])(?:!|, (\w+))", operands)
    if match and op.startswith(("vld", "vst")):
        return [*in_halves(f"{op} {match[1]}"), f"add {match[2]}, {match[2]}, {match[3] or '#16'}"]
    return in_halves(f"{op} {operands}")


def thumb_only(lines: list[str]) -> set[str]:
    errors = subprocess.run(["llvm-mc", f"-triple={TRIPLE}", *TARGET, "-filetype=null"],
                            input="\n".join(lines), text=True, capture_output=True).stderr
    return {lines[int(n) - 1] for n in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)}


def cycles_per_instruction(profile: Profile, processor: str) -> float:
    blocks = {block: [line for text in profile.code[block] for line in rewritten(text)]
              for block in set(profile.trace)}
    unknown = thumb_only(sorted({line for lines in blocks.values() for line in lines}))
    trace = [stand_in(line) if line in unknown else line
             for block in profile.trace for line in blocks[block]]
    command = ["llvm-mca", f"-mtriple={TRIPLE}", *TARGET, f"-mcpu={processor}", "-iterations=1",
               "-instruction-info=false", "-resource-pressure=false"]
    done = subprocess.run(command, input="\n".join(trace), text=True, capture_output=True)
    cycles = re.search(r"Total Cycles:\s+(\d+)", done.stdout)
    if not cycles or "error" in done.stderr:
        raise RuntimeError(f"llvm-mca failed for {processor}: {done.stderr[:400]}")
    return int(cycles[1]) / sum(len(profile.code[block]) for block in profile.trace)
