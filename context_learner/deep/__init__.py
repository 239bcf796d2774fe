"""The default method: a deep Boltzmann machine with softmax hidden layers, which grows them online.

From the labels up, the layers are subcontexts, contexts and groups of contexts. `network` has the energy.
"""
