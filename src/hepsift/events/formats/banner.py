"""What MadGraph's banner says about the physics of a sample. Nothing here is a guess."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from hepsift.events.formats.lhe_header import weight_name
from hepsift.events.formats.text import to_float

Part = Literal["sm", "linear", "quadratic", "full"]
Parameter = tuple[str, str]  # block and index

_STANDARD_MODELS = re.compile(r"(?i)(loop_)?(qcd_qed_)?(sm|heft)(-.*)?")
_STANDARD_BLOCKS = re.compile(
    r"mass|sminputs|yukawa.*|wolfenstein|ckm.*|loop|qnumbers|renor|.*cutoff"
)
_SCALES = re.compile(r"lambda.*|mueft")
_ORDER = re.compile(r"(\w+)(\^2)?\s*(<=|==|=|(?<=\^2)>)\s*(\d+)(?![\w+~-])")
_NEW_PHYSICS = re.compile(r"(?i)NP|DIM\d|EFT|[SMT]\d")
_ORDER_TWO_MODELS = re.compile(r"(?i)smeftatnlo|ewdim6")  # one operator counts as NP = 2
_RUN_OWN = re.compile(r"=\s*(iseed|nevents|run_tag|python_seed)\b")


@dataclass(frozen=True)
class Banner:
    text: str

    def _section(self, tag: str) -> list[str]:
        match = re.search(rf"(?is)<{tag}>(.*?)</{tag}>", self.text)
        return match[1].splitlines() if match else []

    @cached_property
    def _commands(self) -> list[str]:
        joined = "\n".join(self._section("MG5ProcCard")).replace("\\\n", "")
        return [" ".join(line.partition("#")[0].split()) for line in joined.splitlines()]

    @property
    def model(self) -> str:
        imports = [
            line.split()[2] for line in self._commands if re.match(r"import model\S* \S", line)
        ]
        return imports[-1].rstrip("/").rpartition("/")[2] if imports else "sm"

    @cached_property
    def processes(self) -> list[str]:
        found: list[str] = []
        for line in self._commands:
            if match := re.match(r"(generate|add process) (.*)", line):
                found = [*found * (match[1] != "generate"), match[2]]
        return found

    @property
    def reaction(self) -> str:
        """The processes without their coupling orders."""
        bare = (re.sub(r"@\s*\d+", "", _ORDER.sub("", process)) for process in self.processes)
        return "; ".join(" ".join(process.split()) for process in bare)

    @property
    def is_standard_model(self) -> bool:
        return bool(self.processes) and _STANDARD_MODELS.fullmatch(self.model) is not None

    @property
    def has_new_physics_orders(self) -> bool:
        return any(map(_orders, self.processes))

    @property
    def part(self) -> Part | None:
        """Which orders in the coefficients the events hold, if the coupling orders settle it."""
        step = 2 if _ORDER_TWO_MODELS.search(self.model) else 1
        parts = {_part(_orders(process), step) for process in self.processes}
        return parts.pop() if len(parts) == 1 else None

    @cached_property
    def parameters(self) -> dict[Parameter, tuple[str, float]]:
        """The name and value of each entry of the parameter card."""
        entries, block = {}, ""
        for line in self._section("slha"):
            text, _, comment = line.lower().partition("#")
            words = text.split()
            if words and words[0] in ("block", "decay"):
                block = words[1] if words[0] == "block" and words[1:] else ""
            elif block and len(words) > 1:
                name = re.match(r"\s*([a-z]\w*)", comment)
                label = name[1] if name else "_".join([block, *words[:-1]])
                entries[block, " ".join(words[:-1])] = label, to_float(words[-1])
        return entries

    @property
    def coefficients(self) -> dict[Parameter, float]:
        """The model's own parameters, apart from its scale."""
        return {
            key: value
            for key, (name, value) in self.parameters.items()
            if not _STANDARD_BLOCKS.fullmatch(key[0]) and not _SCALES.fullmatch(name)
        }

    @property
    def reweighting(self) -> dict[str, dict[Parameter, float]]:
        """The coefficients of each weight for which MadGraph changed nothing else."""
        points = {}
        groups = re.findall(r"(?s)<weightgroup[^>]*mg_reweighting.*?</weightgroup>", self.text)
        for tag, body in re.findall(
            r"(?s)<weight(\s[^>]*?)(?:/>|>(.*?)</weight>)", "".join(groups)
        ):
            changes = dict(map(_change, filter(str.strip, re.sub("#.*", "", body).splitlines())))
            if (name := weight_name(tag)) and set(changes) <= set(self.coefficients):
                points[name] = self.coefficients | changes
        return points

    @property
    def settings(self) -> tuple[object, ...]:
        """Equal for runs that differ in nothing but their seed and size."""
        run_card = tuple(line for line in self._section("MGRunCard") if not _RUN_OWN.search(line))
        return self.model, tuple(self.processes), tuple(self._section("slha")), run_card


def _change(command: str) -> tuple[Parameter, float]:
    """What a line of a reweighting card sets. Any other command counts as an unknown parameter."""
    match command.lower().split():
        case ["set", "param_card", block, *index, value]:
            return (block, " ".join(index)), to_float(value)
    return ("", ""), 0.0


def _orders(process: str) -> list[tuple[bool, str, int]]:
    """The limits on new physics: whether on the squared amplitude, the relation, and the order."""
    return [
        (bool(squared), "<=" if relation == "=" else relation, int(order))
        for name, squared, relation, order in _ORDER.findall(process)
        if _NEW_PHYSICS.fullmatch(name)
    ]


def _part(orders: list[tuple[bool, str, int]], step: int) -> Part | None:
    if orders and all(relation != ">" and not order for _, relation, order in orders):
        return "sm"
    amplitude, squared = (
        [
            (relation, order / step)
            for on_square, relation, order in orders
            if on_square == wanted and order
        ]
        for wanted in (False, True)
    )
    match amplitude, squared:
        case [] | [("<=", 1)], [("==", 1)]:
            return "linear"
        case ([("==", 1)], []) | ([("<=" | "==", 1)], [("==", 2)]):
            return "quadratic"
        case [("<=", 1)], [] | [("<=", 2)]:
            return "full"
    return None
