"""Gives a loop's values registers, and picks the form of each instruction that moves least."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from x86_instructions import Address, Form, Instruction, Value


@dataclass(frozen=True)
class Line:
    """An instruction, in which {at} stands for the address. `kind` may also be load or copy."""

    kind: str
    text: str
    address: Address | None = None


class Allocation:
    """`lines` has the code, which needs `spill_bytes` of stack.

    A value that memory has too is read from there where an instruction allows it, and stays in a
    register only while nothing else wants that.
    """

    def __init__(self, code: Sequence[Instruction], lanes: int, in_place: bool) -> None:
        self.lanes, self.in_place = lanes, in_place
        self.lines: list[Line] = []
        self.spill_bytes = 0
        self.free = [f"{'z' if lanes == 16 else 'y'}mm{n}" for n in range(2 * lanes)]
        self.registers: dict[Value, str] = {}
        self.homes = {x: x.home for instruction in code for x in instruction.sources if x.home}
        self.uses: dict[Value, deque[int]] = defaultdict(deque)
        for at, instruction in enumerate(code):
            for source in dict.fromkeys(instruction.sources):
                self.uses[source].append(at)
        for instruction in code:
            self.place(instruction)

    def take_register(self, needed: Sequence[Value]) -> str:
        if self.free:
            return self.free.pop(0)
        victim = max((value for value in self.registers if value not in needed),
                     key=lambda value: (value in self.homes, self.uses[value][0]))
        self.save(victim)
        return self.registers.pop(victim)

    def save(self, value: Value) -> None:
        if value not in self.homes:
            self.homes[value] = Address("stack", 0, self.spill_bytes)
            self.spill_bytes += 4 * self.lanes
            self.lines.append(Line("store", f"vmovaps {{at}}, {self.registers[value]}",
                                   self.homes[value]))

    def load(self, value: Value, needed: Sequence[Value]) -> None:
        register, home = self.take_register(needed), self.homes[value]
        self.registers[value] = register
        if home.scalar:  # At 512 bits this takes a turn in a vector pipe.
            self.lines.append(Line("logic" if self.lanes == 16 else "load",
                                   f"vbroadcastss {register}, dword ptr {{at}}", home))
        else:
            self.lines.append(Line("load", f"vmovups {register}, {{at}}", home))

    def operand_in_memory(self, instruction: Instruction, form: Form) -> Value | None:
        if form.from_memory is None:
            return None
        value = instruction.sources[form.from_memory]
        if value in self.registers or instruction.sources.count(value) > 1:
            return None
        if self.homes[value].scalar:
            return value if self.lanes == 16 else None
        return None if self.uses[value] and len(self.free) > 1 else value

    def price(self, instruction: Instruction, form: Form) -> int:
        loaded = (set(instruction.sources) - self.registers.keys()
                  - {self.operand_in_memory(instruction, form)})
        price = sum(4 if self.homes[value].scalar else 1 for value in loaded)
        if form.overwrites is not None and self.uses[lost := instruction.sources[form.overwrites]]:
            price += 2 if lost in self.homes else 3
        return price

    def result_register(self, instruction: Instruction, form: Form) -> str:
        sources = instruction.sources
        if form.overwrites is None:
            self.release(sources)
            return self.take_register(())
        lost = sources[form.overwrites]
        if not self.uses[lost] or lost in self.homes:
            return self.registers.pop(lost)
        register = self.take_register(sources)
        self.lines.append(Line("copy", f"vmovaps {register}, {self.registers[lost]}"))
        return register

    def release(self, values: Sequence[Value]) -> None:
        for value in values:
            if not self.uses[value] and value in self.registers:
                self.free.append(self.registers.pop(value))

    def forget(self, address: Address) -> None:
        """A pass may work in place, so a store may hit the home of a value that is still wanted."""
        for value, home in list(self.homes.items()):
            if (home.stream in ("in", "out") and self.uses[value]
                    and (home.leg, home.offset) == (address.leg, address.offset)
                    and (home.stream == "out" or self.in_place)):
                if value not in self.registers:
                    self.load(value, ())
                del self.homes[value]

    def place(self, instruction: Instruction) -> None:
        sources, address = instruction.sources, instruction.address
        if instruction.kind == "store" and address:
            self.forget(address)
        for source in dict.fromkeys(sources):
            self.uses[source].popleft()
        form = min(instruction.forms, key=lambda x: self.price(instruction, x))
        in_memory = self.operand_in_memory(instruction, form)
        for source in sources:
            if source is not in_memory and source not in self.registers:
                self.load(source, sources)
        operands = [self.registers.get(source, "{at}") for source in sources]
        if in_memory:
            address = self.homes[in_memory]
            if address.scalar:
                operands[sources.index(in_memory)] = "dword ptr {at}{1to16}"
        to = ""
        if instruction.kind != "store":
            to = self.registers[instruction.result] = self.result_register(instruction, form)
        self.release((*sources, instruction.result))
        text = form.text.format(*operands, to=to, at="{at}")
        self.lines.append(Line(instruction.kind, text, address))
