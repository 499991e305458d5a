# ruff: noqa: F821 (lit defines `config`)
"""Run with `lit build/test`."""

import os

import lit.formats

config.name = "Croton"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "e2e"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.croton_build_dir, "test")

tools = [os.path.join(config.croton_build_dir, "bin"), config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*tools, config.environment["PATH"]])
config.environment["CROTON_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
