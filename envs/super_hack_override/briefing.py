"""What a language model is told of Super Hack Override beyond its rules, as part of `prompt-v1`."""

from gamenight.envs.kit import Briefing

from .options import SuperHackOverrideOptions

_GUIDE = """\
Seat 0 is p0, and so on. Turns go up the seats and round again, which is also the direction `left`. A \
card's number is its cred. Executing an opponent's card lowers their cred and does not raise yours. A card \
flips before its effect, so executing an opponent's shield removes it. A jailed player's cards stay \
face-out when executed. A card that is traded, passed or shuffled keeps its face, so you can push face-out \
government hacks on an opponent.
Cards that Firewall flips have no effect. A face-out Firewall stops both the order and the swap of others' \
Goggles. You may order yourself. An order lapses if its card is moved or flipped. Card 0 is in play only \
with five players.
In another's `Hand`, a number is a card that you know to be there, and `?` is unknown. `Unseen` lists the \
cards that you cannot place: those behind a `?`, and any that were not dealt.
A turn may take several decisions, and the position says which is due:
- `execute CARD` begins a turn. If you are under an order, that card is your only choice.
- `swap CARD` and then `for CARD` choose the two cards of a swap. `steal CARD` is the card that you trade \
for.
- `order p1` and then `name CARD` give Computer Goggles' order. `flip CARD` is for Firewall.
- `send left` or `send right` is Monorail's direction. `pick CARD` is your secret pick for it or for NOAA.
- `spy p1 hand` is for CIA. `puppet` gives a Socket Puppet in place of your card, and `decline` does not.
In the latest moves, `draw` is a random card of a hand, `tornado` is NOAA's shuffle, and `shows` lists a \
player's face-out cards."""


def _guide(options: SuperHackOverrideOptions) -> str:
    return _GUIDE


BRIEFING = Briefing(_guide)
