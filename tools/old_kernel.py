#!/usr/bin/env python3
"""Runs the tests of a build on Debian's Linux 6.1, in an emulated machine that has no disk and no network.

The machine boots from an archive of the build's programs, the libraries that they load, and BusyBox.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECONDS_FOR_A_FILE = 300
SECONDS_FOR_ALL = 1800

# docs/drivers.md says why.
FILES_LEFT_OUT = ["task/task", "costs/heap", "flow/flat_stack", "flow/races", "loop/latency", "loop/timer_wheel"]
CASES_LEFT_OUT = "*10?000*,*100?000*"


def output_of(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def fetch_kernel(folder):
    """Unpacks the newest 6.1 package that apt knows, without installing it."""
    if not any(folder.glob("boot/vmlinuz-*")):
        pattern = r"^linux-image-6\.1\.0-[0-9]+-cloud-amd64$"
        names = [line.split()[0] for line in output_of("apt-cache", "search", "--names-only", pattern).splitlines()]
        if not names:
            sys.exit("apt knows no Linux 6.1, which is Debian 12's. Run apt-get update, or give an image with --kernel")
        with tempfile.TemporaryDirectory() as scratch:
            output_of("apt-get", "download", max(names, key=lambda name: int(name.split("-")[3])), cwd=scratch)
            output_of("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), "files", cwd=scratch)
            shutil.copytree(Path(scratch, "files/boot"), folder / "boot", dirs_exist_ok=True)
    return next(folder.glob("boot/vmlinuz-*"))


def choose_tests(build, names):
    tests = json.loads(output_of("meson", "introspect", "--tests", build))
    tests = [test for test in tests if Path(test["cmd"][0]).name.startswith("gyre-tests")]
    for test in tests:
        test["cmd"].append(f"--test-case-exclude={CASES_LEFT_OUT}")
    tests.append({"name": "soak", "cmd": [str(build / "tests/gyre-soak"), "--seconds", "5"]})
    if unknown := set(names) - {test["name"] for test in tests}:
        sys.exit(f"there is no test {', '.join(sorted(unknown))}; `meson test -C {build} --list` names them")
    if names:
        return [test for test in tests if test["name"] in names]
    return [test for test in tests if test["name"].split(",")[0] not in FILES_LEFT_OUT]


def init_script(tests):
    runs = "\n".join(f"run {shlex.join([test['name'], *test['cmd']])}" for test in tests)
    return f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin GYRE_TEST_EMULATED=1 GYRE_DRIVER={shlex.quote(os.environ.get("GYRE_DRIVER", "io_uring"))}
mkdir -p /proc /sys /dev /tmp /etc
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
printf '127.0.0.1 localhost\\n::1 localhost\\n' >/etc/hosts
ip link set lo up
ulimit -Hn 524288
echo "Linux $(uname -r), on $GYRE_DRIVER"
run() {{
  name=$1 start=$(date +%s)
  shift
  timeout {SECONDS_FOR_A_FILE} "$@" >/tmp/log 2>&1 </dev/null
  case $? in
    0) verdict=OK ;;
    77) verdict=SKIP && grep '^skipped' /tmp/log | sort -u ;;
    *) verdict=FAIL && cat /tmp/log ;;
  esac
  echo "$verdict $name ($(($(date +%s) - start)) s)"
}}
{runs}
poweroff -f
"""


def pack(build, tests, folder):
    """Every file keeps its path, because the tests find the samples and the sources by it."""
    programs = {Path(test["cmd"][0]) for test in tests}
    programs |= {path for path in build.glob("samples/gyre-*") if path.is_file()}
    libraries = re.findall(r"(/\S+) \(0x", output_of("ldd", *programs))
    tree = folder / "root"
    for path in programs | {Path(os.path.normpath(library)) for library in libraries}:
        copy = tree / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    shutil.copytree(ROOT / "samples", tree / ROOT.relative_to("/") / "samples")
    (tree / "bin").mkdir(exist_ok=True)
    shutil.copy(shutil.which("busybox"), tree / "bin")
    (tree / "init").write_text(init_script(tests))
    (tree / "init").chmod(0o755)
    subprocess.run("find . | busybox cpio -o -H newc >../initrd 2>/dev/null", shell=True, check=True, cwd=tree)
    return folder / "initrd"


def boot(kernel, initrd):
    """Shows the console, and gives the verdicts."""
    command = ["timeout", str(SECONDS_FOR_ALL), "qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "2G"]
    command += ["-cpu", "Nehalem"]  # Newer toolchains build for x86-64-v2, which qemu's default lacks.
    command += ["-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"]
    # On a busy host, the kernel's checks of its timers fail, and it does not boot.
    parameters = "console=ttyS0 loglevel=2 panic=-1 mitigations=off no_timer_check tsc=reliable"
    command += ["-kernel", kernel, "-initrd", initrd, "-append", parameters]
    verdicts = []
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as machine:
        for line in machine.stdout:
            print(line.rstrip(), flush=True)
            verdicts += re.findall(r"^(OK|SKIP|FAIL) .* \(\d+ s\)$", line)
    return verdicts


def main():
    parser = argparse.ArgumentParser(prog="tools/dev old-kernel", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a test file, such as net/tcp")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build for x86-64")
    parser.add_argument("--kernel", type=Path, help="another kernel image to boot")
    options = parser.parse_args()
    build = options.build.resolve()

    tests = choose_tests(build, options.names)
    kernel = options.kernel or fetch_kernel(build / "old-kernel")
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = boot(kernel, pack(build, tests, Path(scratch)))
    failed = len(tests) - verdicts.count("OK") - verdicts.count("SKIP")
    print(f"of {len(tests)} files, {failed} failed or did not end, and {verdicts.count('SKIP')} skipped some test")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
