"""One attempt to find a device and record from it, as a process of its own.

PortAudio reads its list of devices once, and may hang or abort when one is pulled out. A process
sees the list afresh, and can be killed without harm to another device's stream.
"""

import os
import queue
import re
import sys
import time
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

from twin_node.common.errors import TwinError, needs_extra

BLOCK = 0.05
"""Seconds. Much shorter messages cost more than their samples."""

BUFFER = 0.2
"""Seconds that the driver is asked to hold, so that a busy computer loses nothing."""

WAITING = 40
"""Blocks held for a parent that is held up. Then the driver's buffer overflows, and says so."""

USUAL_RATES = 8000, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000

STAND_INS = {"default", "sysdefault", "dsnoop", "pulse", "pipewire", "default source", "/dev/dsp"}
"""Names for whichever device is the default, which is a microphone once the sensor is unplugged."""

_INVALID_RATE = -9997  # PortAudio's `paInvalidSampleRate`.


class Request(NamedTuple):
    device: str  # A part of its name.
    rate: float
    channels: int  # The highest that is needed.
    known: str | None = None  # Its `identity`, once it has been heard.


class Opened(NamedTuple):
    name: str
    channels: int


class Block(NamedTuple):
    t: float  # Of the first sample, on the system's clock.
    data: bytes  # Interleaved float32, with 1 as full scale.
    overflowed: bool  # Samples were lost before it, or within it.


class Unavailable(Exception):
    """The device is not to be had now, and may be later."""


def sounddevice() -> Any:
    """The library, which is an extra. Raises `TwinError` if it or PortAudio is not installed."""
    try:
        import sounddevice
    except ImportError:
        raise TwinError(needs_extra("this", "listen")) from None
    except OSError as error:
        raise TwinError(f"{error}; on Debian or Ubuntu: apt install libportaudio2") from None
    return sounddevice


def inputs() -> list[dict[str, Any]]:
    """PortAudio's description of each device that can record, and that no program is using."""
    return [
        each
        for each in sounddevice().query_devices()
        if each["max_input_channels"] and each["name"].casefold() not in STAND_INS
    ]


def rates(device: dict[str, Any]) -> list[int]:
    """Those of `USUAL_RATES` that it accepts."""
    library, found = sounddevice(), []
    for rate in USUAL_RATES:
        try:
            library.check_input_settings(device["index"], channels=1, samplerate=rate)
        except library.PortAudioError:
            continue
        found.append(rate)
    return found


def identity(name: str) -> str:
    """Without ALSA's card number, which may be another each time that it is plugged in."""
    return re.sub(r"hw:\d+,", "hw:,", name)


def choose(devices: list[dict[str, Any]], request: Request) -> dict[str, Any]:
    """Raises `Unavailable`, or `TwinError` if the request fits several or asks too much."""
    part = request.device.casefold()
    if part in STAND_INS:
        raise TwinError(
            f"`{request.device}` stands for whichever device is the default, which may be a "
            "microphone. Name the sensor's own, from `twin listen --list`"
        )
    found = [each for each in devices if part in each["name"].casefold()]
    found = [each for each in found if each["name"].casefold() == part] or found
    found = [each for each in found if request.known in (None, identity(each["name"]))]
    if len(found) > 1:
        raise TwinError(f"`{request.device}` fits {_names(found)}. Give more of its name")
    if not found:
        others = f"There is {_names(devices)}" if devices else "There is no other either"
        which = "the device that was in use" if request.known else "it"
        raise Unavailable(f"{which} is not plugged in, or another program has it. {others}")
    if (most := found[0]["max_input_channels"]) < request.channels:
        raise TwinError(f"{_names(found)} has no channel {request.channels}, only {most}")
    return found[0]


def record(request: Request, parent: Connection) -> NoReturn:
    """Send `Opened`, and then blocks while they come. Raises `Unavailable` or `TwinError`."""
    library, blocks = sounddevice(), queue.Queue[Block](WAITING)
    device = choose(inputs(), request)
    # Asked for one channel of two, a driver may mix them.
    channels = max(request.channels, min(device["max_input_channels"], 2))

    def take(data: Any, frames: int, times: Any, status: Any) -> None:
        # The stream's clock has no fixed origin, and some drivers leave its times at zero.
        age = times.currentTime - times.inputBufferAdcTime if times.inputBufferAdcTime else 0.0
        # A sound server's times run on through a dropout, which only the late arrival betrays.
        age = min(max(age, frames / request.rate), BUFFER)
        blocks.put(Block(time.time() - age, bytes(data), status.input_overflow))

    try:
        size = round(BLOCK * request.rate)
        stream = library.RawInputStream(
            request.rate, size, device["index"], channels, "float32", BUFFER, callback=take
        )
        if abs(stream.samplerate - request.rate) > 1:  # PortAudio would settle for a near one.
            stream.close()
            raise _wrong_rate(device, request.rate)
        stream.start()
    except library.PortAudioError as error:
        if _INVALID_RATE in error.args:
            raise _wrong_rate(device, request.rate) from None
        raise Unavailable(str(error)) from None
    parent.send(Opened(device["name"], channels))
    while stream.active and not parent.poll():  # It is readable once the parent has gone.
        try:
            parent.send(blocks.get(timeout=BUFFER))
        except queue.Empty:
            continue
    raise Unavailable("its stream ended; was it unplugged?")


def serve() -> NoReturn:
    """The process, which is given its end of a connection as an argument."""
    parent = Connection(int(sys.argv[1]))
    try:
        try:
            record(parent.recv(), parent)
        except (TwinError, Unavailable) as error:
            parent.send(error)
    except (EOFError, ConnectionError):
        pass
    os._exit(0)  # Closing the stream of a device that has gone may never return.


def _wrong_rate(device: dict[str, Any], rate: float) -> TwinError:
    able = ", ".join(map(str, rates(device))) or f"{device['default_samplerate']:g}"
    return TwinError(f"{_names([device])} cannot sample at {rate:g} Hz. It can at {able}")


def _names(devices: list[dict[str, Any]]) -> str:
    return ", ".join(f"`{each['name']}`" for each in devices)
