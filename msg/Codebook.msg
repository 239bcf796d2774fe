string id               # A hash of the mixtures.
Mixture[] mixtures
