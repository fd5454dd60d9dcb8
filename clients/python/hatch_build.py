"""Puts the API's messages into the wheel, so that they cannot drift from proto/.

protoc's own modules refuse any protobuf older than protoc. These are made from its descriptors, and load in any.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULE = '''"""The messages of {file}. Generated."""

from google.protobuf import descriptor_pool as _pool
from google.protobuf.internal import builder as _builder
{imports}
DESCRIPTOR = _pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
'''


def module_path(proto_file: str) -> str:
    return proto_file.removesuffix(".proto") + "_pb2"


def generate(proto: Path, output: Path) -> None:
    """Writes a module and its type stub for each file under `proto`."""
    descriptors = output / "descriptors"
    files = sorted(file.relative_to(proto).as_posix() for file in proto.rglob("*.proto"))
    flags = ["-I.", f"--pyi_out={output}", f"--descriptor_set_out={descriptors}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *files], cwd=proto, check=True)
    for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
        imports = "".join(f"import {module_path(name).replace('/', '.')}\n" for name in file.dependency)
        text = MODULE.format(file=file.name, imports=imports, descriptor=file.SerializeToString())
        (output / f"{module_path(file.name)}.py").write_text(text, encoding="utf-8")


class MessagesHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        from_sdist = (root / "PKG-INFO").exists()
        self._output = tempfile.TemporaryDirectory()
        output = Path(self._output.name)
        generate(root / "proto" if from_sdist else root.parents[1] / "proto", output)
        for file in output.rglob("*_pb2.py*"):
            # An editable install reads the package from src/, so there the modules must lie beside the source.
            if version == "editable":
                (root / "src" / file.relative_to(output)).write_bytes(file.read_bytes())
            else:
                build_data["force_include"][str(file)] = file.relative_to(output).as_posix()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._output.cleanup()
