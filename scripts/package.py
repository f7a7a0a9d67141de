#!/usr/bin/env python3
"""package.py [FOLDER]: builds what a release ships for this system, into FOLDER (dist), and publishes nothing.

That is an archive of `relay`, a wheel, the npm package and this system's native npm package. It needs Rust,
Node and maturin. On Linux they need the C library that they were built with, or a later one, so the release
workflow builds in a manylinux image. RELAY_EMBED_PROFILE=dev gives a quick build.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROFILE = os.environ.get("RELAY_EMBED_PROFILE", "release")
LICENCES = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"]
# As Node names them. The release workflow builds each.
SYSTEMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]


def run(program: str, *arguments: str | Path, cwd: Path = ROOT) -> str:
    command = [shutil.which(program) or sys.exit(f"package.py needs {program}"), *arguments]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build_command() -> Path:
    flags = ["--locked", "--package", "relay-cli", "--profile", PROFILE]
    lines = run("cargo", "build", *flags, "--message-format", "json-render-diagnostics").splitlines()
    return next(Path(it["executable"]) for it in map(json.loads, reversed(lines)) if it.get("executable"))


def stage(folder: Path, *files: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)
    return folder


def make_archive(relay: Path, version: str, scratch: Path, out: Path) -> None:
    name = f"relay-{version}-{run('rustc', '--print', 'host-tuple')}"
    stage(scratch / name, relay, ROOT / "README.md", *LICENCES)
    shutil.make_archive(str(out / name), "zip" if os.name == "nt" else "gztar", scratch, name)


def make_wheel(relay: Path, out: Path) -> None:
    """pip puts a wheel's scripts on the PATH as they are, so `relay` starts without Python."""
    project = ROOT / "bindings/python"
    data = project / "relay_embed._native.data"
    try:
        stage(data / "scripts", relay)
        run("maturin", "build", "--profile", PROFILE, "--out", out, cwd=project)
    finally:
        shutil.rmtree(data)


def pack(folder: Path, manifest: dict[str, Any], out: Path) -> None:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    run("npm", "pack", "--silent", "--pack-destination", out, cwd=folder)


def make_npm_packages(relay: Path, manifest: dict[str, Any], scratch: Path, out: Path) -> None:
    run("npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts")
    run("npm", "run", "--silent", "prepare")
    built = ROOT / "bindings/node/dist"
    shared = {key: manifest[key] for key in ("version", "license", "engines")}

    platform, arch = run("node", "--print", "`${process.platform} ${process.arch}`").split()
    native = {"name": f"relay-embed-{platform}-{arch}", **shared, "os": [platform], "cpu": [arch]}
    native["description"] = "The compiled parts of relay-embed"
    if platform == "linux":
        native["libc"] = ["glibc"]
    pack(stage(scratch / "native", relay, built / "relay.node", *LICENCES), native, out)

    folder = stage(scratch / "main", ROOT / "README.md", *LICENCES)
    shutil.copytree(built, folder / "dist", ignore=shutil.ignore_patterns("*.node"))
    main = {
        "name": "relay-embed",
        **shared,
        "description": "Relay in a Node agent harness, and the relay command",
        "type": "module",
        "exports": {".": {"types": "./dist/index.d.ts", "default": "./dist/index.js"}},
        "bin": {"relay": "dist/command.js"},
        "optionalDependencies": {f"relay-embed-{system}": manifest["version"] for system in SYSTEMS},
    }
    pack(folder, main, out)


def main() -> None:
    out = Path(sys.argv[1] if sys.argv[1:] else ROOT / "dist").resolve()
    out.mkdir(parents=True, exist_ok=True)
    manifest = json.loads((ROOT / "package.json").read_text())
    relay = build_command()
    with tempfile.TemporaryDirectory() as scratch:
        make_archive(relay, manifest["version"], Path(scratch), out)
        make_wheel(relay, out)
        make_npm_packages(relay, manifest, Path(scratch), out)
    print(*sorted(out.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
