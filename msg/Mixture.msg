# The visual words of one cue: a mixture of K Gaussians in D dimensions.

string cue
float64[] weights       # K
float64[] means         # K x D, row by row
float64[] covariances   # K x D x D
