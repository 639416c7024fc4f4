"""How many there are of Code Omega's strips, boards, tracks and dice."""

MAX_PLAYERS = 6
STRIP_NAMES = "ABCDEFGHIJKLMNO"
STRIPS = len(STRIP_NAMES)
SEGMENTS = 12
MAX_ROWS = 4
MAX_OFFSET = 5
BOARDS = 32
CODES = 8
SYMBOLS = ("cloud", "star", "bolt", "sun", "moon")
TRACKS = len(SYMBOLS)
WILD = TRACKS  # the face of a symbol die that shows "?"
MOST_DICE = 4

# A piece is one of the code's strips, one way round: twice its place in the code, plus 1 if it is turned.
MAX_PIECES = 2 * MAX_ROWS
EMPTY = NO_MOVE = UNSEEN = -1
