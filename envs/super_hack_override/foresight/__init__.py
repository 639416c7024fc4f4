"""What a seat can work out from its view, for the encoders and the baselines. The rules use none of it."""
