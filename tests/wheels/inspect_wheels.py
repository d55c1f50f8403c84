"""Checks that wheels hold what they should, and need nothing that a user's system lacks.

usage: python tests/wheels/inspect_wheels.py WHEEL...

auditwheel has already checked the libraries of those for Linux, and abi3audit Python's symbols.
"""

import re
import sys
import zipfile
from pathlib import Path

import lief

lief.logging.disable()


def check_macos(module, tag):
    binary = lief.MachO.parse(module).at(0)
    _, major, minor, processor = tag.split("_", 3)
    assert binary.header.cpu_type.name.lower() == processor
    assert list(binary.build_version.minos) <= [int(major), int(minor), 0]
    needed = [own.name for own in binary.libraries if own.command != own.TYPE.ID_DYLIB]
    assert needed == ["/usr/lib/libSystem.B.dylib"]
    # Any other symbol is bound to that library. These are looked up in the process.
    left_open = {own.symbol.name for own in binary.bindings if own.library_ordinal != 1}
    assert "_PyErr_CheckSignals" in left_open
    assert all(re.match("__?Py", name) for name in left_open), left_open
    # A weak symbol could be bound to another library's copy.
    assert not {flag.name for flag in binary.header.flags_list} & {"WEAK_DEFINES", "BINDS_TO_WEAK"}
    assert {"_PyInit__core", "_rpensemble_module"} <= {own.name for own in binary.exported_symbols}
    # Apple's processors run no unsigned code.
    assert processor != "arm64" or binary.has_code_signature


def check_windows(module):
    binary = lief.PE.parse(module)
    names = {library.name.lower() for library in binary.imports}
    own = {name for name in names if not name.startswith("api-ms-win-")}
    assert own <= {"python3.dll", "kernel32.dll", "ntdll.dll", "advapi32.dll"}, own


def check(path):
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        module = wheel.read(*(name for name in names if re.search(r"_core.*\.(so|pyd)$", name)))
    *_, abi, tag = path.stem.split("-")
    assert abi == "abi3"
    for wanted in ("/_core.pyi", "/py.typed", "/LICENSE", "/NOTICE.txt", "/nanobind.txt"):
        assert any(name.endswith(wanted) for name in names), wanted
    if tag.startswith("macosx"):
        check_macos(module, tag)
    elif tag.startswith("win"):
        check_windows(module)
    else:
        assert int(re.search(r"manylinux_2_(\d+)", tag)[1]) <= 28, "It needs too new a glibc."
        assert "rpensemble/lib/librpensemble.a" in names


for argument in sys.argv[1:]:
    check(Path(argument))
    print(argument, "is sound")
