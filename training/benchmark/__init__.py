"""The measurements behind `gamenight benchmark`. Only its training rows need torch."""
