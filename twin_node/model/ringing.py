"""Where a housing rings after an impact, and so how fast a vibration sensor must sample."""

LOWEST_BAND = 700.0
"""Hz. Below it the tones of shafts and motors beat, and housings barely ring."""

NEEDED_RATE = 4 * LOWEST_BAND
"""Hz from which a record holds a whole octave of that ringing, and so can rule impacts out."""
