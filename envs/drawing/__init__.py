"""What the games draw with, and writing GIFs. It knows no game and no state."""
