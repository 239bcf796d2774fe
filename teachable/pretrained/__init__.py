"""What the recognizer asks of the pretrained models, and does with their answers, wherever they run."""
