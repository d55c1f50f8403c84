"""Lets threadpoolctl limit a build without OpenMP, as it limits one with it."""

import threadpoolctl

from . import _core


class StandardThreads(threadpoolctl.LibController):
    user_api = "openmp"
    internal_api = "rpensemble"
    filename_prefixes = ("_core",)
    # Other packages have a module of that name too.
    check_symbols = ("rpensemble_module",)

    def get_num_threads(self) -> int:
        return _core.build_info()["n_threads"]

    def set_num_threads(self, num_threads: int) -> None:
        _core.limit_threads(num_threads)

    def get_version(self) -> str:
        return _core.build_info()["version"]


def register() -> None:
    if _core.build_info()["threads"] == "standard":
        threadpoolctl.register(StandardThreads)
