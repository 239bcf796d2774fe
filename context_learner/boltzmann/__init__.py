"""The Boltzmann machines of Doğan, Çelikkanat and Kalkan, as published."""
