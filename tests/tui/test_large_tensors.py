"""Views of tensors that stay on the device."""

from support import write
from tmux import descendants

SHAPE = ("rows=300", "cols=500", "skipped=100250")


def view(screen):
    return [row[32:-1] for row in screen.cells()[3:-3]]


def test_the_device_draws_the_hosts_maps(live, folder):
    write(folder / "factor.h", "#define FACTOR (column < 100 ? 2.01f : 2)\n")
    host = live(*SHAPE, HIPLENS_LARGE_ELEMENTS="1000000")
    device = live(*SHAPE, HIPLENS_LARGE_ELEMENTS="1")
    host.see("1.005 times")
    device.until(lambda: view(device) == view(host))
    for keys in ("m", "z", "m", "zzzzzz", "2"):
        before = view(host)
        host.type(keys)
        host.until(lambda before=before: view(host) != before)
        device.type(keys)
        device.until(lambda: view(device) == view(host))
    device.see(r"\d low, [\d,]+ high")


def test_values_are_read_while_the_next_run_hangs_and_are_gone_once_it_is_killed(live):
    screen = live(*SHAPE, HIPLENS_LARGE_ELEMENTS="1")
    screen.type("2")
    screen.enter(":spins=1")
    screen.see("running")
    screen.enter("@299, 499")
    screen.see(r"y\[299, 499\] +got [23]\.")
    screen.press("C-c")
    screen.until(lambda: not descendants(screen.pid))
    screen.enter("@100, 0")
    screen.see("kept on the GPU, and are gone")
    screen.enter(":spins=0")
    screen.see(r"y\[100, 0\] +got [23]\.")
