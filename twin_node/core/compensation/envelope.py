"""The safety envelope that every correction passes last, torque and offset alike."""

FADE = 1.0
"""Seconds over which corrections come in, and go out once the model is no longer fresh."""


class Envelope:
    """One gain, which any `doubt` zeroes and only time raises; a limit; and a slew rate."""

    def __init__(self) -> None:
        self.limit = self.slew = self.wanted = self.output = self.gain = 0.0
        self.doubt: str | None = None

    def respond(self, dt: float, ceiling: float) -> float:
        """What it lets through of `wanted`, at a gain of at most `ceiling`."""
        wanted, limit = self.wanted, self.limit
        gain = self.gain + dt / FADE if limit and not self.doubt else 0.0
        self.gain = gain = gain if gain < ceiling else ceiling
        wanted = gain * (limit if wanted > limit else -limit if wanted < -limit else wanted)
        change, most = wanted - self.output, self.slew * dt
        if change > most:
            wanted = self.output + most
        elif change < -most:
            wanted = self.output - most
        self.output = wanted
        return wanted
