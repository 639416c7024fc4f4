"""The eleven hacks, each known by its cred."""

HACKS = 11
DISKETTE, PUPPET, SCREEN_DOOR, GOGGLES, STOLEN_GOODS, FIREWALL, SPOOF = range(7)
NOAA, MONORAIL, CIA, MAINFRAME = range(7, HACKS)
NAMES = (
    "Diskette",
    "Socket Puppet",
    "Screen Door",
    "Computer Goggles",
    "Stolen Goods",
    "Firewall",
    "Proxy Spoof",
    "NOAA Weather Control",
    "Monorail Control",
    "CIA Satellite",
    "The Mainframe",
)
GOVERNMENT = NOAA  # the least cred of a government hack

# In place of a hack: a random card that chance has yet to draw, and a card that the observer has not seen.
UNDRAWN, UNSEEN = 14, 15
